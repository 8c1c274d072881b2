"""Debian's Mesa draws on both virtual Malis, and `drmshader decode` reads what it sent.

usage: test_mali_mesa.py DRMSHADER
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools import mesa
from tools.arm import arm64

DRMSHADER = Path(sys.argv[1]).resolve()


class MesaOnMali(unittest.TestCase):
    def test_our_shaders(self) -> None:
        target = mesa.Target("mali450", DRMSHADER, [])
        results = mesa.run_suite(target, "shaders", "", 2)
        self.assertTrue(mesa.report(target.model, "shaders", results, verbose=True))

    def test_a_capture_decodes(self) -> None:
        capture = Path(self.enterContext(tempfile.TemporaryDirectory())) / "capture"
        target = mesa.Target("mali400", DRMSHADER, [f"capture={capture}"])
        result, = mesa.run_suite(target, "shaders", "discard", 1).values()
        self.assertEqual(result.status, "pass", result.detail)
        listing = subprocess.check_output([DRMSHADER, "decode", capture], text=True)
        for words in ("VS_DRAW COUNT=4", "PLBU_DRAW COUNT=4 MODE=TRIANGLE_STRIP", "rcp.c",
                      "WRITE_BACK SOURCE=COLOR", "fragcoord", ": discard", "tile 0, 0: 2 prim"):
            self.assertIn(words, listing)


if __name__ == "__main__":
    arm64.prepare()
    unittest.main(argv=sys.argv[:1])
