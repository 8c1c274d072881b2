"""Compiles each size, offset and number that we declare against the kernel's own header too."""

import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
KERNEL_HEADERS = Path("/usr/aarch64-linux-gnu/include/drm")


class Layouts(unittest.TestCase):
    def compare(self, driver: str) -> None:
        ours = ROOT / f"drm/{driver}/uapi.h"
        text = re.sub(r"/\*.*?\*/", "", ours.read_text(encoding="utf-8"), flags=re.S)
        facts = re.findall(r"^#define (\w+) ", text, re.M)
        for name, body in re.findall(r"^struct (\w+) \{(.*?)^\}", text, re.M | re.S):
            facts.append(f"sizeof(struct {name})")
            facts += [f"__builtin_offsetof(struct {name}, {member})"
                      for member in re.findall(r"(\w+)(?:\[.*\])? ?[,;]", body)]
        self.assertGreater(len(facts), 60)
        source = f"const unsigned long facts[] = {{{', '.join(facts)}}};"
        listings = [subprocess.check_output(
            ["aarch64-linux-gnu-gcc", "-S", "-o-", "-xc", "-I", KERNEL_HEADERS, "-include", header,
             "-"], input=source, text=True)
            for header in (ours, KERNEL_HEADERS / f"{driver}_drm.h")]
        self.assertEqual(*listings)

    def test_msm(self) -> None:
        self.compare("msm")

    def test_lima(self) -> None:
        self.compare("lima")


if __name__ == "__main__":
    unittest.main()
