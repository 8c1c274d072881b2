"""A private headless Weston, for tests, benchmarks and the demo.

    with Weston(renderer="pixman") as weston:
        subprocess.run(["weston-simple-shm"], env=weston.environment())

As a program, it runs one command against such a Weston and returns the command's status.
"""

import argparse
import ctypes
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Iterator, Sequence

SOCKET = "wayland-test"
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)

# No panel, clock or animation: two screenshots of one scene are then equal.
CONFIG = """[shell]
background-color=0xff203040
panel-position=none
locking=false
animation=none
close-animation=none
startup-animation=none
[input-method]
path=
"""


class WestonError(Exception):
    pass


def die_with_parent() -> None:
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


@contextmanager
def running(command: Sequence[str], **arguments: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Runs a command for the length of a block, then ends it and whatever it started."""
    process = subprocess.Popen(command, start_new_session=True, preexec_fn=die_with_parent,
                               stdin=subprocess.DEVNULL, **arguments)
    try:
        yield process
    finally:
        for ending in (signal.SIGTERM, signal.SIGKILL):
            try:
                os.killpg(process.pid, ending)
                process.wait(5)
            except (ProcessLookupError, subprocess.TimeoutExpired):
                pass


def clean_environment() -> dict[str, str]:
    """This process's environment, without the user's displays and session bus."""
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DBUS_SESSION_BUS_ADDRESS")
    return {name: value for name, value in os.environ.items() if name not in hidden}


class Weston:
    """`renderer` is "pixman", "gl" (needed for screenshots) or "none". `prefix` goes before
    Weston's command. Headless Weston has no input devices; for a `seat` it runs on an Xvfb."""

    def __init__(self, renderer: str = "pixman", width: int = 1024, height: int = 768,
                 prefix: Sequence[str] = (), seat: bool = False) -> None:
        self.screen = f"{width}x{height}x24" if seat else None
        self.command = [*prefix, "weston", f"--backend={'x11' if seat else 'headless'}-backend.so",
                        f"--socket={SOCKET}", f"--width={width}", f"--height={height}",
                        "--idle-time=0"]
        renderers: dict[str, list[str]] = {"pixman": ["--use-pixman"], "none": [],
                                           "gl": ["--debug"] if seat else ["--debug", "--use-gl"]}
        self.command += renderers[renderer]

    def __enter__(self) -> "Weston":
        if not shutil.which("weston"):
            raise WestonError("Weston is not installed")
        with ExitStack() as stack:
            # Not under TMPDIR, which may be too long for a socket's address.
            self.folder = Path(tempfile.mkdtemp(prefix="drmshader-weston-", dir="/tmp"))
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            (self.folder / "weston.ini").write_text(CONFIG)
            environment = clean_environment() | {"XDG_RUNTIME_DIR": str(self.folder)}
            environment.pop("__EGL_VENDOR_LIBRARY_FILENAMES", None)
            log = stack.enter_context((self.folder / "weston.log").open("wb"))
            if self.screen:
                server = stack.enter_context(running(
                    ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", self.screen],
                    env=environment, stdout=subprocess.PIPE, stderr=log))
                if not server.stdout or not (number := server.stdout.readline().strip()):
                    raise WestonError(f"Xvfb did not start:\n{self.log()}")
                environment["DISPLAY"] = ":" + number.decode()
            self.process = stack.enter_context(running(
                [*self.command, f"--config={self.folder / 'weston.ini'}"],
                env=environment, stdout=log, stderr=log))
            self.wait_until_ready()
            self.stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stack.close()

    def answers(self) -> bool:
        """Sends wl_display.sync: the socket exists well before Weston serves it."""
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(60)
            try:
                connection.connect(str(self.folder / SOCKET))
                words = (1, 12 << 16, 2)  # the object, the size and opcode, and the callback
                connection.sendall(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
                return bool(connection.recv(1))
            except OSError:
                return False

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + 60
        while not self.answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise WestonError(f"Weston did not start:\n{self.log()}")
            time.sleep(0.02)

    def log(self) -> str:
        return (self.folder / "weston.log").read_text(errors="replace")

    def environment(self) -> dict[str, str]:
        """A whole environment for a client."""
        return clean_environment() | {"XDG_RUNTIME_DIR": str(self.folder),
                                      "WAYLAND_DISPLAY": SOCKET}

    def screenshot(self, path: Path) -> None:
        """Saves the output as a PNG file."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            result = subprocess.run(["weston-screenshooter"], cwd=folder, timeout=60, text=True,
                                    env=self.environment() | {"XDG_PICTURES_DIR": folder},
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            saved = list(Path(folder).glob("*.png"))
            if not saved:
                raise WestonError(f"Weston gave no screenshot: {result.stdout}")
            shutil.copyfile(saved[0], path)


def main() -> int:
    parser = argparse.ArgumentParser(description="Runs a command against a headless Weston.")
    parser.add_argument("--renderer", choices=["pixman", "gl", "none"], default="pixman")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    try:
        with Weston(options.renderer) as weston:
            status = subprocess.call(options.command, env=weston.environment())
    except (WestonError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main())
