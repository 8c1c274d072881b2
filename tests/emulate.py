#!/usr/bin/python3
"""Stands in for an ARM build's `drmshader` in the tests, which `./dev arm64 --test` runs.

A program under qemu-user cannot start another ARM program, so `exec` and the simulator are left to
the native command, and everything that loads the driver is the ARM build's.
"""

import os
import sys
from pathlib import Path

from tools.arm import ARCHITECTURES

ARCHITECTURE = ARCHITECTURES[os.environ["DRMSHADER_ARCHITECTURE"]]
NATIVE = Path(os.environ["DRMSHADER_NATIVE_COMMAND"])
NODE = "/dev/dri/renderD128"


def is_arm_program(name: str) -> bool:
    path = Path(name).resolve()
    build = ARCHITECTURE.build
    return path.is_relative_to(build) and path != build / "tests/drmshader"


def main(words: list[str]) -> None:
    ours = words[:words.index("--")] if "--" in words else words
    device = ours[ours.index("--device") + 1] if "--device" in ours else ""
    virtual = device.startswith("virtual:")
    command = ARCHITECTURE.on_device(NATIVE, device) if virtual else []
    if words[0] == "decode":
        command = [str(NATIVE), *words]
    elif words[0] != "exec":
        command += ARCHITECTURE.emulated(["drmshader", *words], mesa=False)
    else:
        program = words[len(ours) + 1:]
        command += ["env", f"DRMSHADER_DEVICE={NODE if virtual else device or 'auto'}"]
        command += (ARCHITECTURE.emulated(program, mesa=False) if is_arm_program(program[0])
                    else program)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
