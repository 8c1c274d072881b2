"""Runs a Wayland program on drmshader, under a headless Weston, and saves a screenshot."""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path

from tools.harness.watch import ProgramError, check_on_drmshader, has_picture, wait_for
from tools.harness.weston import Weston, WestonError, running

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ["glmark2-es2-wayland", "--size", "800x600", "-b", "jellyfish:duration=600"]


def take_screenshot(command: list[str], output: Path) -> None:
    with Weston("gl", 800, 600) as weston:
        # A frame rate printed here would measure the compiler's start and Weston's screenshots.
        with running(command, env=weston.environment() | {"DRMSHADER_DEBUG": "device"},
                     stdout=subprocess.DEVNULL) as process:
            image = wait_for(weston, process, has_picture)
            check_on_drmshader(process)
    image.save(output, "PNG")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--output", "-o", type=Path, default=ROOT / "build/demo.png",
                        metavar="FILE", help="default: build/demo.png")
    parser.add_argument("--drmshader", type=Path, default=ROOT / "build/drmshader",
                        metavar="COMMAND")
    parser.add_argument("program", nargs="*", default=PROGRAM, metavar="ARG",
                        help="after --, a program and its arguments; default: glmark2's jellyfish")
    options = parser.parse_args()
    if not options.output.resolve().parent.is_dir() or options.output.is_dir():
        parser.error(f"a file cannot be saved as {options.output}")

    command = [str(options.drmshader.resolve()), "exec", "--", *options.program]
    try:
        take_screenshot(command, options.output)
    except ProgramError as error:
        print(f"demo: {options.program[0]}: {error}", file=sys.stderr)
        return 1
    except (WestonError, OSError) as error:
        print(f"demo: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print(f"\n{options.program[0]} ran on drmshader, with no Mesa library loaded.\n"
          f"The screenshot is {options.output}\n"
          f"To watch it on a Wayland desktop: {shlex.join(command)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
