"""Holds our declarations of a kernel driver's ioctls to the kernel's arm64 header.

usage: test_uapi.py OUR_HEADER KERNEL_HEADER

Both are compiled for arm64 into a table of every size, offset and constant that ours names.
"""

import re
import subprocess
import sys
from pathlib import Path

COMPILER = ["aarch64-linux-gnu-gcc", "-S", "-o-", "-xc", "-I/usr/aarch64-linux-gnu/include/drm", "-"]


def expressions(header: str) -> list[str]:
    header = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    found = re.findall(r"^#define (\w+) +\S", header, re.MULTILINE)
    for name, body in re.findall(r"^struct (\w+) \{(.*?)^\};", header, re.MULTILINE | re.DOTALL):
        found.append(f"sizeof(struct {name})")
        for member in re.findall(r"(\w+)(?:\[\w*\])? *[,;]", body):
            found += [f"__builtin_offsetof(struct {name}, {member})",
                      f"sizeof(((struct {name} *)0)->{member})"]
    return found


def values(header: str, wanted: list[str]) -> list[str]:
    source = f'#include "{header}"\nconst unsigned long table[] = {{{", ".join(wanted)}}};'
    assembly = subprocess.check_output(COMPILER, input=source, text=True)
    return re.findall(r"\.xword\s+(\S+)", assembly)


def main() -> int:
    ours, kernels = sys.argv[1:]
    wanted = expressions(Path(ours).read_text(encoding="utf-8"))
    table = list(zip(wanted, values(ours, wanted), values(kernels, wanted), strict=True))
    wrong = [f"{name} is {mine}, and not {theirs}" for name, mine, theirs in table if mine != theirs]
    print("\n".join(wrong) or f"{len(table)} values agree")
    return int(bool(wrong) or not table)


if __name__ == "__main__":
    sys.exit(main())
