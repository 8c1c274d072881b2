"""Runs Debian's toolkits on drmshader and on Mesa, and compares their screenshots.

The exit status is 0 if every client passes, 1 if not, and 2 for wrong usage.
"""

import argparse
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from tools.harness.watch import (ProgramError, check_on_drmshader, difference, has_picture,
                                 wait_for)
from tools.harness.weston import Weston, WestonError, running

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SDL_TESTS = "/usr/libexec/installed-tests/SDL2"
GLFW_PROGRAM = [sys.executable, str(HERE / "glfw_triangle.py")]
NESTED_SOCKET = "wayland-nested"

# Filtering and rounding may differ by a few levels, and edges by a pixel.
TOLERANCE, MOST_DIFFERENT = 8, 0.002
STILL_SECONDS = 2


@dataclass
class Client:
    command: list[str]
    # The output must match these. The first finds the renderer's name.
    expected: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    guest: list[str] = field(default_factory=list)  # runs inside a client that is a compositor
    folder: str | None = None
    needs_seat: bool = False


# SDL's renderer and GTK never print GL_RENDERER, so the driver is asked for it.
FROM_DRIVER = r"drmshader: eglCreateContext: GL_RENDERER is (.*)"

CLIENTS = {
    # Without a seat, SDL 2.26 crashes before it loads any driver.
    "sdl": Client([f"{SDL_TESTS}/testsprite2", "--info", "render",
                   "--iterations", "20", "--blend", "blend", "--vsync", "--noframe"],
                  [FROM_DRIVER, r"Current renderer:\s+(INFO: +)?Renderer opengles2"],
                  {"SDL_VIDEODRIVER": "wayland"}, folder=SDL_TESTS, needs_seat=True),
    "glfw": Client(GLFW_PROGRAM, [r"GL_RENDERER: (.*)"]),
    "qt": Client(["/usr/lib/qt5/bin/qmlscene", str(HERE / "scene.qml")],
                 [r"GL_RENDERER: +(.*)", r"threaded render loop"],
                 {"QT_QPA_PLATFORM": "wayland", "QSG_RENDER_LOOP": "threaded", "QSG_INFO": "1"}),
    "gtk": Client(["gtk4-demo"], [FROM_DRIVER],
                  {"GDK_BACKEND": "wayland", "GSK_RENDERER": "gl",
                   "GTK_A11Y": "none", "GSETTINGS_BACKEND": "memory",
                   "DBUS_SESSION_BUS_ADDRESS": "disabled:"}),
    "mpv": Client(["mpv", "--no-config", "--vo=gpu", "--gpu-context=wayland", "--opengl-es=yes",
                   "--gpu-sw", "--msg-level=vo=v", "--no-audio", "--osc=no", "--pause",
                   "av://lavfi:testsrc2=size=480x360"],
                  [r"GL_RENDERER='(.*)'", r"VO: \[gpu\]"]),
    "weston": Client(["weston", "--backend=wayland-backend.so", "--width=900",
                      "--height=650", f"--socket={NESTED_SOCKET}"],
                     [r"GL renderer: (.*)"], guest=GLFW_PROGRAM),
}


class Stillness:
    """Is ready once the same picture has been shown for a while."""

    def __init__(self) -> None:
        self.last: Image.Image | None = None
        self.since = 0.0

    def __call__(self, image: Image.Image) -> bool:
        if self.last is None or difference(self.last, image) > 0:
            self.last, self.since = image, time.monotonic()
        return has_picture(image) and time.monotonic() - self.since > STILL_SECONDS


def photograph(client: Client, prefix: list[str], stem: Path) -> Image.Image:
    """Runs a client on drmshader, or with no prefix on Mesa, and keeps its picture and output."""
    with ExitStack() as stack:
        weston = stack.enter_context(Weston("gl", seat=client.needs_seat))
        log = stack.enter_context(stem.with_suffix(".log").open("wb"))
        # A nested Weston finds the outer one's settings through XDG_CONFIG_HOME.
        # Mesa is held to OpenGL ES 2.0, so that a toolkit takes the same paths on both.
        environment = weston.environment() | client.environment | {
            "HOME": str(weston.folder), "XDG_CONFIG_HOME": str(weston.folder),
            "DRMSHADER_DEBUG": "device,egl,gl",
            "MESA_GLES_VERSION_OVERRIDE": "2.0", "LIBGL_ALWAYS_SOFTWARE": "1"}
        if not prefix:
            environment |= {"SDL_RENDER_DRIVER": "opengles2", "GDK_DEBUG": "gl-gles"}
        environment.pop("__EGL_VENDOR_LIBRARY_FILENAMES", None)

        def start(command: list[str]) -> "subprocess.Popen[bytes]":
            return stack.enter_context(running(prefix + command, env=environment, stdout=log,
                                               stderr=log, cwd=client.folder))

        process = start(client.command)
        if client.guest:
            wait_for(weston, process, lambda _: (weston.folder / NESTED_SOCKET).exists())
            environment["WAYLAND_DISPLAY"] = NESTED_SOCKET
            start(client.guest)
        image = wait_for(weston, process, Stillness())
        image.save(stem.with_suffix(".png"))
        if prefix:
            check_on_drmshader(process)
        return image


def check(name: str, drmshader: Path, folder: Path) -> str:
    """Describes a pass, or raises ProgramError."""
    client, stem = CLIENTS[name], folder / f"{name}-drmshader"
    ours = photograph(client, [str(drmshader), "exec", "--"], stem)
    output = stem.with_suffix(".log").read_text(errors="replace")
    for pattern in client.expected:
        if not re.search(pattern, output):
            raise ProgramError(f"its output lacks /{pattern}/")
    renderer = re.findall(client.expected[0], output)[0]
    if not renderer.startswith("drmshader "):
        raise ProgramError(f"its renderer is {renderer}")
    try:
        theirs = photograph(client, [], folder / f"{name}-mesa")
    except ProgramError as error:
        raise ProgramError(f"on Mesa, {error}") from error
    share = difference(ours, theirs, TOLERANCE)
    summary = f"{share:.3%} of pixels differ from Mesa's by more than {TOLERANCE}"
    if share > MOST_DIFFERENT:
        raise ProgramError(summary)
    return f"{summary}; {renderer}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev clients", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CLIENT",
                        help=f"any of {', '.join(CLIENTS)}; default: all")
    parser.add_argument("--output", "-o", type=Path, default=ROOT / "build/clients",
                        metavar="FOLDER", help="for pictures and logs; default: build/clients")
    parser.add_argument("--drmshader", type=Path, default=ROOT / "build/drmshader",
                        metavar="COMMAND")
    options = parser.parse_args()
    for name in options.names:
        if name not in CLIENTS:
            parser.error(f"there is no client '{name}'")

    names, failed = options.names or list(CLIENTS), 0
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                result = "pass  " + check(name, options.drmshader.resolve(), options.output)
            except ProgramError as error:
                result = f"FAIL  {error}"
                failed += 1
            print(f"{name:8}{result}", flush=True)
    except (WestonError, OSError) as error:
        print(f"clients: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"{len(names) - failed} passed, {failed} failed; pictures and logs: {options.output}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
