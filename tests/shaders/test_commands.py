"""Tests `drmshader compile` and `drmshader run` as a user calls them.

usage: test_commands.py DRMSHADER
"""

import json
import os
import pty
import re
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

from PIL import Image

COMMAND = str(Path(sys.argv.pop(1)).resolve())
PIGLIT = next(Path("/usr/lib").glob("*/piglit/tests/spec/glsl-es-1.00"))

FRAGMENT = """\
#version 100
#define SCALE 0.5 // half
precision mediump float;
varying vec2 uv;
uniform sampler2D image;
void main() { gl_FragColor = vec4(uv, SCALE * texture2D(image, uv).r, 1); }
"""
VERTEX = """\
attribute vec4 p;
varying vec2 uv;
void main() { uv = sin(p.xy); gl_Position = p; }
"""
TGSI = """\
FRAG
DCL IN[0], COLOR, COLOR
DCL OUT[0], COLOR
  0: MOV OUT[0], IN[0]
  1: END
"""
SCRIPT = f"""\
[require]
GLSL ES >= 1.00
SIZE 2 2
[vertex shader]
{VERTEX}[fragment shader]
{FRAGMENT}[vertex data]
p/float/2
0.5 0.5
[test]
clear color 0 0.2 0 1
clear
"""
LAST_LINE = SCRIPT.count("\n") + 1

WAYS_OF_SAVING: dict[str, Callable[[str], str]] = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "comments": lambda text: text.replace("\n", " // caf\u00e9 \u65e5\u672c\n"),
    "no last newline": lambda text: text.rstrip("\n"),
}


class Commands(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in [("a.frag", FRAGMENT), ("a.vert", VERTEX), ("a.tgsi", TGSI),
                           ("a.shader_test", SCRIPT + "probe all rgb 0 0.2 0\n")]:
            self.write(name, text)

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_bytes(text.encode())
        return name

    def call(self, status: int, *arguments: str) -> subprocess.CompletedProcess[str]:
        result = subprocess.run([COMMAND, *arguments], cwd=self.folder, capture_output=True,
                                text=True, check=False, timeout=120)
        self.assertEqual(result.returncode, status, (arguments, result.stderr))
        return result

    def compile(self, *arguments: str) -> str:
        return self.call(0, "compile", "--target", "soa", *arguments).stdout

    def test_json_has_a_line_for_each_stage_or_error(self) -> None:
        odd = self.write('b "\\\n.frag', "void main() { x; }")
        result = self.call(2, "compile", "--target", "aos", "--json", "a.shader_test", odd,
                           "no.vert")
        lines = [json.loads(line) for line in result.stdout.splitlines()]
        self.assertEqual([(line["file"], line.get("stage")) for line in lines],
                         [("a.shader_test", "vertex"), ("a.shader_test", "fragment"), (odd, None),
                          ("no.vert", None)])
        for line in lines[:2]:
            self.assertEqual(line["target"], "aos")
            self.assertTrue(0 < line["registers"] <= 32 and line["microseconds"] > 0)
            self.assertTrue(0 <= line["spills"] < line["instructions"] < line["bytes"])
        self.assertEqual(lines[2]["error"], f"{odd}:1:15: error: `x` is not declared")
        self.assertIn("No such file", lines[3]["error"])
        self.assertTrue(result.stderr.endswith("1 compiled, 2 failed\n"))

    def test_a_gpu_gives_its_listing_size_and_bare_code(self) -> None:
        if "a420" not in self.call(2, "compile", "--target", "none", "a.frag").stderr:
            self.skipTest("this build has no Adreno back end")
        shader = self.write("m.vert", "attribute vec4 p; void main() { gl_Position = p * 2.0; }")
        for model, size in [("a307", 32), ("a420", 128)]:
            line = json.loads(self.call(0, "compile", "--target", model, "--json", shader).stdout)
            self.assertEqual([line[name] for name in ("instructions", "registers", "bytes")],
                             [5, 1, size])
        listing = self.call(0, "compile", "--target", "a320", "--dump", "asm", "-o", "m.bin",
                            shader).stdout.splitlines()
        self.assertIn("(rpt3)mul.f r0.x, (r)r0.x, (2.0)", listing[1])
        self.assertEqual((self.folder / "m.bin").read_bytes()[:8][::-1].hex(),
                         listing[1].split()[1])

    def test_a_caret_points_into_the_file(self) -> None:
        self.write("b.shader_test", "# one\n[fragment shader]\n\t/* \u00e9 */ int x = y;\n")
        self.assertEqual(self.call(1, "compile", "--target", "soa", "b.shader_test").stderr,
                         "b.shader_test:3:18: error: `y` is not declared\n"
                         "    3 | \t/* \u00e9 */ int x = y;\n"
                         "      | \t" + " " * 16 + "^\n")
        self.write("b.shader_test", "[fragment tgsi]\n" + TGSI.replace("MOV", "MOVE"))
        self.assertRegex(self.call(1, "run", "b.shader_test").stderr, r"^b.shader_test:5:6: .*MOVE")

    def test_variants_change_the_ir(self) -> None:
        for option, file, word, appears in [("--binning", "a.vert", "fsin", False),
                                            ("--half", "a.frag", "half", True),
                                            ("--flat", "a.tgsi", "flat", True),
                                            ("--two-side", "a.tgsi", "back_color", True),
                                            ("--clamp=0:s", "a.frag", "fsat", True)]:
            self.assertEqual(word in self.compile("--dump", "ir", file), not appears, option)
            self.assertEqual(word in self.compile("--dump", "ir", option, file), appears, option)
            self.assertIn("instructions", self.compile("--stats", option, file))

    def test_dumps(self) -> None:
        passes = re.findall(r"^# a.vert: vertex, after (.*)",
                            self.compile("--dump", "passes", "a.vert"), re.MULTILINE)
        self.assertEqual(passes[0], "front end")
        self.assertIn("kernel_lower", passes)
        self.assertRegex(self.compile("--dump", "asm", "a.vert"), r"\bret|\bpop\t.*pc")
        drawing = self.compile("--dump", "dot", self.write('"}.vert', VERTEX))
        self.assertTrue(drawing.startswith("digraph"))
        self.assertIn('\\"}.vert', drawing)
        self.write("b.vert", "void main() { for (int i = 0; i < 2; i++) gl_Position++; }")
        self.assertIn("loop", self.compile("-O0", "--dump", "ir", "b.vert"))
        self.assertNotIn("loop", self.compile("-O2", "--dump", "ir", "b.vert"))

    def test_objects(self) -> None:
        self.compile("-o", "one", "--stage", "vertex", "a.shader_test")
        self.compile("-o", "two", "a.shader_test")
        one, vertex, fragment = [(self.folder / name).read_bytes()
                                 for name in ("one", "two.vertex", "two.fragment")]
        self.assertEqual((one[:4], fragment[:4]), (b"\x7fELF", b"\x7fELF"))
        self.assertEqual(one, vertex)
        self.assertNotEqual(vertex, fragment)

    def test_wrong_usage(self) -> None:
        for arguments, cause in [("compile a.frag", "needs --target"),
                                 ("compile --target x86 a.frag", "no target 'x86'"),
                                 ("compile --target soa", "needs a file"),
                                 ("compile --target soa -O3 a.frag", "-O3"),
                                 ("compile --target soa --dump all a.frag", "'all'"),
                                 ("compile --target soa --clamp 32:s a.frag", "'32:s'"),
                                 ("compile --target soa -o ./a.frag a.frag", "overwrite"),
                                 ("compile --target soa -o no/x a.frag", "cannot write no/x"),
                                 ("compile --target soa .", "Is a directory"),
                                 ("run --device abacus a.frag", "abacus"),
                                 ("run --size 0x4 a.frag", "'0x4'"),
                                 ("run --png x a.frag a.tgsi", "one file"),
                                 ("run --png no/x a.frag", "cannot write no/x"),
                                 ("run a.vert", "vertex shader")]:
            self.assertIn(cause, self.call(2, *arguments.split()).stderr)

    def test_a_failed_probe(self) -> None:
        self.write("b.shader_test", SCRIPT + "probe rect rgb (1, 0, 1, 2) (0, 1, 0)\n")
        self.write("c.shader_test", "[require]\nGLSL >= 1.50\n[geometry shader]\n")
        result = self.call(1, "run", "a.shader_test", "b.shader_test", "c.shader_test")
        self.assertIn(f"b.shader_test:{LAST_LINE}: error: at (1, 0), expected 0 1 0, "
                      "observed 0 0.2 0 (2 of 2 pixels differ)\n", result.stderr)
        self.assertIn("it requires GLSL >= 1.50", result.stderr)
        self.assertEqual(result.stdout,
                         "FAIL b.shader_test\nskip c.shader_test\n1 passed, 1 failed, 1 skipped\n")

    def test_mistakes_in_a_script(self) -> None:
        for status, line, cause in [(2, "paint", "unknown command"),
                                    (2, "probe rgba 2 0 0 0 0 0", "from 0 to 1"),
                                    (2, "probe all rgba 0 0 0", "expected a number"),
                                    (2, "clear color 0 0 0 0 0", "end of the line"),
                                    (2, "tolerance 0,01", "a fraction with a point"),
                                    (1, "probe rgb (0,0) (0,1,0)", "expected 0 1 0,"),
                                    (2, "draw arrays GL_POINTS 1 1", "only 1 vertices"),
                                    (2, "texels 0 0 1 1 1 1", "no texture"),
                                    (2, "texture storage 0 Cube R8 2 2 5 1", "6 layers"),
                                    (2, "texture storage 0 2D R8 2 2 1 3", "fewer levels"),
                                    (2, "constant 0 0 float 1", "declares 0 slots"),
                                    (1, "probe all rgba nan 0.2 0 1", "expected nan"),
                                    (1, "uniform float absent 1", "no active uniform"),
                                    (1, "uniform vec2 image 1 1", "another type"),
                                    (1, "link error", "linked"),
                                    (2, "[geometry shader]", "unknown section")]:
            result = self.call(status, "run", self.write("b.shader_test", SCRIPT + line))
            self.assertRegex(result.stderr, f"^b.shader_test:{LAST_LINE}[:0-9]* error: .*{cause}")

    def test_a_mistake_in_an_option_quotes_it(self) -> None:
        for status, line, cause in [(2, "clear color 1", "expected a number"),
                                    (1, "uniform float absent 1", "the program has no active")]:
            self.assertIn(f"a.frag: error: -c '{line}': {cause}",
                          self.call(status, "run", "-c", "clear", "-c", line, "a.frag").stderr)

    def test_an_endless_shader_fails(self) -> None:
        self.write("b.frag", "void main() { while (gl_FragColor.x < 1.0) gl_FragColor.y++; }")
        self.assertIn("loops do not end", self.call(1, "run", "--size", "1x1", "b.frag").stderr)

    def test_a_lone_fragment_shader_covers_the_image(self) -> None:
        self.call(0, "run", "--png", "a.png", "--size", "4x2", "-c", "texture rgbw 0 (2, 2)",
                  "a.frag")
        with Image.open(self.folder / "a.png") as image:
            self.assertEqual(image.size, (4, 2))
            for place, expected in [((0, 1), (1 / 8, 1 / 4, 1 / 2, 1)),
                                    ((1, 0), (3 / 8, 3 / 4, 0, 1))]:
                for observed, wanted in zip(image.getpixel(place), expected):
                    self.assertAlmostEqual(observed, wanted * 255, delta=1.5)

    def test_progress_shows_only_on_a_terminal(self) -> None:
        self.assertEqual(self.call(0, "run", "a.tgsi", "a.frag").stderr, "")
        reader, writer = pty.openpty()
        subprocess.run([COMMAND, "run", "a.tgsi", "a.frag"], cwd=self.folder, check=True,
                       stdout=subprocess.DEVNULL, stderr=writer)
        os.close(writer)
        shown = b""
        with os.fdopen(reader, "rb", buffering=0) as terminal:
            while b"a.frag" not in shown:
                shown += terminal.read(4096)
        self.assertIn(b"[2/2] a.frag", shown)

    def test_ways_of_saving_give_the_same_result(self) -> None:
        for name in ("a.frag", "a.vert", "a.tgsi", "a.shader_test"):
            text = (self.folder / name).read_text(encoding="utf-8")
            clean = self.compile("--dump", "ir", name)
            for way, save in WAYS_OF_SAVING.items():
                self.assertEqual(self.compile("--dump", "ir", self.write(name, save(text))), clean,
                                 (name, way))
        for way, save in WAYS_OF_SAVING.items():
            self.write("b.shader_test", save(SCRIPT + "probe rgba 1 1 1 1 1 1\n"))
            self.assertIn(f":{LAST_LINE}: error: at (1, 1), expected 1 1 1 1, observed 0 0.2 0 1\n",
                          self.call(1, "run", "b.shader_test").stderr, way)

    def test_piglits_files_run_as_they_are(self) -> None:
        files = sorted(map(str, PIGLIT.rglob("*.shader_test")))
        self.assertGreater(len(files), 10)
        self.assertEqual(self.call(0, "run", *files).stdout,
                         f"{len(files)} passed, 0 failed, 0 skipped\n")


if __name__ == "__main__":
    unittest.main()
