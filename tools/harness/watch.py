"""Watching a program from outside: what it shows on a Weston, and what it has loaded."""

import re
import subprocess
import time
from pathlib import Path
from typing import Callable

from PIL import Image, ImageChops

from tools.harness.weston import Weston

MESA_FILE = re.compile(r"lib(EGL_mesa|GLX_mesa|glapi|gallium).*|.*_dri\.so")


class ProgramError(Exception):
    pass


def mapped_files(process: "subprocess.Popen[bytes]") -> set[str]:
    """The names, without their folders."""
    maps = Path(f"/proc/{process.pid}/maps").read_text(errors="replace")
    return set(re.findall(r"/([^/\n]+?)(?: \(deleted\))?$", maps, re.MULTILINE))


def check_on_drmshader(process: "subprocess.Popen[bytes]") -> None:
    """Raises ProgramError unless drmshader draws the program's window, and Mesa is not loaded."""
    files = mapped_files(process)
    if mesa := sorted(filter(MESA_FILE.fullmatch, files)):
        raise ProgramError(f"it has loaded Mesa: {', '.join(mesa)}")
    if "memfd:drmshader" not in files:
        raise ProgramError("it has no window that drmshader draws")


def capture(weston: Weston) -> Image.Image:
    path = weston.folder / "capture.png"
    weston.screenshot(path)
    with Image.open(path) as image:
        return image.convert("RGB")


def difference(first: Image.Image, second: Image.Image, tolerance: int = 0) -> float:
    """The share of pixels in which some channel differs by more than the tolerance."""
    red, green, blue = ImageChops.difference(first, second).split()
    counts = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
    return float(sum(counts[tolerance + 1:]) / sum(counts))


def has_picture(image: Image.Image) -> bool:
    """An empty desktop, with or without a cleared window, has very few colours."""
    return image.getcolors(8) is None


def wait_for(weston: Weston, process: "subprocess.Popen[bytes]",
             ready: Callable[[Image.Image], bool], seconds: float = 60) -> Image.Image:
    """Returns the first screenshot that is ready."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(0.3)
        image = capture(weston)
        if process.poll() is not None:
            raise ProgramError(f"it ended with status {process.returncode}")
        if ready(image):
            return image
    raise ProgramError(f"its picture was not ready after {seconds:g} seconds")
