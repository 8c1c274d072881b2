"""The benchmark's counts, which the simulator takes from the binaries, against the compilers'."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["DRMSHADER_BUILD"])
MODELS = sys.argv[1:]
PROGRAM = """[vertex shader]
attribute vec4 p; uniform mat4 m; varying vec3 v;
void main() { gl_Position = m * p; v = normalize(p.xyz); }
[fragment shader]
precision mediump float; uniform sampler2D s; varying vec3 v;
void main() { gl_FragColor = %s; }
"""
# A name ends in its hash, and a multiple of three is kept aside.
CORPUS = {"plain-01": PROGRAM % "v.xyzz", "long-03": PROGRAM % "texture2D(s, v.xy) * sin(v.z)",
          "wrong-02": PROGRAM % "v"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Shaders(unittest.TestCase):
    def check(self, model: str, folder: Path) -> None:
        printed = output_of(sys.executable, "-m", "tools.bench.bench", "--gpu", model, "--build",
                            BUILD, "--against", BUILD, "--corpus", folder, "--json",
                            folder / "json")
        self.assertIn("drmshader does not compile 1: wrong-02", printed)
        results = json.loads((folder / "json").read_text())[model]["shaders"]
        for name, part in (("plain-01", "tuning"), ("long-03", "aside")):
            for line in output_of(BUILD / "drmshader", "compile", "--target", model, "--half",
                                  "--json", folder / f"{name}.shader_test").splitlines():
                code = json.loads(line)
                summary = results[f"{part} {code['stage']}"]
                self.assertEqual(summary["instructions"], [code["instructions"]] * 2)
                self.assertEqual((summary["shaders"], summary["ratio"]), (1, 1))

    def test_counts(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, text in CORPUS.items():
                (Path(folder) / f"{name}.shader_test").write_text(text)
            for model in MODELS:
                with self.subTest(model):
                    self.check(model, Path(folder))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
