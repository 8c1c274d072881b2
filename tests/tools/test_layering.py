"""Holds the rule of docs/architecture.md: a folder includes only from the rows below its own."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

ROWS = [["tools"], ["egl"], ["gles", "winsys"], ["drm", "soft"], ["device"], ["compiler"], ["util"]]
COMPILER_ROWS = [["glsl", "tgsi"], ["nv50", "ir3", "ppir", "gpir"], ["llvm_aos", "llvm_soa"],
                 ["backend", "llvm"], ["kernel"], ["sampler"], ["passes"], ["ir"]]
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def order_fault(rows: list[list[str]], source: str, target: str) -> str | None:
    depth = {folder: index for index, row in enumerate(rows) for folder in row}
    for folder in (source, target):
        if folder not in depth:
            return f"{folder}/ is in no row"
    if source != target and depth[target] <= depth[source]:
        return f"{target}/ is not below {source}/"
    return None


def fault(file: str, header: str) -> str | None:
    """Says why the file may not include the header, if it may not."""
    source, target = file.split("/"), header.split("/")
    if len(target) == 1 or ".." in target:
        return "includes are relative to the root"
    if source[0] == target[0] == "compiler":
        # The public headers are for all of the compiler, and api/ implements them with all of it.
        if len(source) == 2 or "api" in (source[1], target[1]):
            return None
        return order_fault(COMPILER_ROWS, source[1], target[1])
    if target[0] == "compiler" and source[0] != "tools" and header != "compiler/compiler.h":
        return "the library sees only compiler/compiler.h"
    return order_fault(ROWS, source[0], target[0])


class Layering(unittest.TestCase):
    def test_the_tree_obeys_the_rule(self) -> None:
        files = [file for row in ROWS for folder in row for file in (ROOT / folder).rglob("*")
                 if file.suffix in (".c", ".h", ".def")]
        self.assertGreater(len(files), 20)
        faults = []
        for file in files:
            name = str(file.relative_to(ROOT))
            for header in INCLUDE.findall(file.read_text(encoding="utf-8")):
                generated = "/" not in header and not (file.parent / header).exists()
                if not generated and (why := fault(name, header)):
                    faults.append(f"{name} includes {header}: {why}")
        self.assertFalse(faults, "\n" + "\n".join(faults))

    def test_the_rule_refuses(self) -> None:
        for file, header in [("util/a.c", "device/device.h"), ("gles/a.c", "winsys/winsys.h"),
                             ("soft/a.c", "compiler/ir/ir.h"), ("egl/a.c", "../util/log.h"),
                             ("compiler/ir/a.c", "compiler/passes/passes.h"),
                             ("compiler/llvm_aos/a.c", "compiler/llvm_soa/a.h"),
                             ("compiler/new/a.c", "compiler/ir/ir.h"), ("egl/a.c", "tests/a.h")]:
            self.assertIsNotNone(fault(file, header), (file, header))


if __name__ == "__main__":
    unittest.main()
