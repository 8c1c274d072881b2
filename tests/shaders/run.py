"""Runs every shader test in this folder, in the environment's configuration. None may be skipped.

usage: run.py DRMSHADER [OPTION...]
"""

import os
import subprocess
import sys
from pathlib import Path

SKIPPED = 77
CPU_FLAGS = {"sse2": "sse2", "avx2": "avx2", "avx512": "avx512vl"}


def main() -> int:
    isa = os.environ.get("DRMSHADER_ISA")
    flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    if isa in CPU_FLAGS and CPU_FLAGS[isa] not in flags:
        print(f"this processor has no {isa}")
        return SKIPPED
    files = sorted(map(str, Path(__file__).parent.glob("*.shader_test")))
    result = subprocess.run([sys.argv[1], "run", *sys.argv[2:], *files], check=False,
                            stdout=subprocess.PIPE, text=True)
    print(result.stdout, end="")
    return result.returncode or int(result.stdout != f"{len(files)} passed, 0 failed, 0 skipped\n")


if __name__ == "__main__":
    sys.exit(main())
