"""Debian's programs, unmodified, against a real Weston."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from PIL import Image

from tools.harness.watch import ProgramError, check_on_drmshader, difference, has_picture, wait_for
from tools.harness.weston import Weston, running

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(Path(os.environ["DRMSHADER_BUILD"]) / "drmshader")
EXEC = [COMMAND, "exec", "--"]


def shows_red_green_and_blue(image: Image.Image) -> bool:
    colors = [color for _, color in image.getcolors(1 << 20)]
    return all(any(color[channel] > 150 > 2 * (sum(color) - color[channel]) for color in colors)
               for channel in range(3))


class Programs(unittest.TestCase):
    def test_the_triangle_and_the_gears_show_and_move(self) -> None:
        for program in ("weston-simple-egl", "es2gears_wayland"):
            with (self.subTest(program), Weston("gl", 400, 400) as weston,
                  running([*EXEC, program], env=weston.environment()) as process):
                first = wait_for(weston, process, shows_red_green_and_blue)
                wait_for(weston, process, lambda image: difference(first, image, 40) > 0.01)
                check_on_drmshader(process)

    def test_a_program_on_mesa_is_noticed(self) -> None:
        with (Weston("gl", 400, 400) as weston,
              running(["weston-simple-egl"], env=weston.environment()) as process):
            wait_for(weston, process, shows_red_green_and_blue)
            self.assertRaisesRegex(ProgramError, "Mesa", check_on_drmshader, process)

    def test_the_demo_saves_a_picture(self) -> None:
        with tempfile.NamedTemporaryFile(suffix=".png") as file:
            demo = [sys.executable, str(ROOT / "tools/demo.py"), "--drmshader", COMMAND,
                    "--output", file.name]
            self.assertEqual(subprocess.call([*demo, "--", "false"]), 1)
            self.assertEqual(subprocess.call(demo), 0)
            with Image.open(file.name) as image:
                self.assertTrue(has_picture(image))


class Glmark(unittest.TestCase):
    def validate(self, **environment: str) -> None:
        with Weston() as weston:
            output = subprocess.check_output([*EXEC, "glmark2-es2-wayland", "--validate"],
                                             env=weston.environment() | environment, text=True)
        self.assertRegex(output, "GL_RENDERER: +drmshader")
        results = re.findall(r"Validation: (\w+)", output)
        # glmark2 has no reference pixels for six of its scenes.
        self.assertEqual(sorted(results), ["Success"] * 27 + ["Unknown"] * 6, output)

    def test_with_the_layout_chosen(self) -> None:
        self.validate()

    def test_with_aos(self) -> None:
        self.validate(DRMSHADER_LAYOUT="aos")

    def test_with_soa(self) -> None:
        self.validate(DRMSHADER_LAYOUT="soa")


if __name__ == "__main__":
    unittest.main()
