"""Runs Debian's piglit tests for GLSL ES 1.00, OpenGL ES 2.0 and our extensions.

Every test must pass, apart from those in piglit_exceptions.txt, which must give the listed result.

usage: piglit.py DRMSHADER [PART_OF_A_NAME]
"""

import ast
import gzip
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
RESULT = re.compile(r'^PIGLIT: \{"result": "(\w+)"', re.MULTILINE)
CORE_GROUPS = ["glsl-es-1.00", "!opengl es 2.0"]
# Tests of our extensions that piglit files under another name.
STRAYS = ["spec@oes_texture_float@oes_texture_float half",
          "spec@oes_texture_float@oes_texture_float half linear"]


def uses_es2(program: Path) -> bool:
    return program.is_file() and b"libpiglitutil_gles2.so" in program.read_bytes()


def select_tests(piglit: Path) -> dict[str, list[str]]:
    definitions = (HERE.parents[1] / "gles/extensions.def").read_text(encoding="utf-8")
    groups = CORE_GROUPS + re.findall(r"^extension\((\w+),", definitions.lower(), re.MULTILINE)
    tests = {}
    for profile in ("opengl", "shader", "glslparser"):
        with gzip.open(piglit / f"tests/{profile}.xml.gz") as file:
            root = ElementTree.parse(file).getroot()
        for test in root.iter("Test"):
            name = test.attrib["name"]
            if name not in STRAYS and not any(name.startswith(f"spec@{g}@") for g in groups):
                continue
            options = {option.attrib["name"]: option.attrib["value"] for option in test}
            program, *arguments = ast.literal_eval(options["command"])
            # An argument such as !GL_OES_EGL_image marks a test for drivers that lack it.
            if (options.get("shader_version", "1.0") != "1.0"
                    or any(word.startswith("!GL_") for word in arguments)
                    or not uses_es2(piglit / "bin" / program)):
                continue
            arguments = [f"tests/{word}" if word.startswith("spec/") else word
                         for word in arguments]
            tests[name] = [str(piglit / "bin" / program), *arguments]
            if profile != "glslparser":
                tests[name] += ["-auto", "-fbo"]
    return tests


def run(drmshader: Path, piglit: Path, command: list[str]) -> tuple[str, str]:
    environment = os.environ | {"PIGLIT_PLATFORM": "surfaceless_egl",
                                "PIGLIT_SOURCE_DIR": str(piglit)}
    try:
        process = subprocess.run([str(drmshader), "exec", "--device", "cpu", "--", *command],
                                 cwd=piglit, env=environment, timeout=120, check=False,
                                 stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except subprocess.TimeoutExpired:
        return "timeout", ""
    output = process.stdout.decode(errors="replace")
    results = RESULT.findall(output)
    return results[-1] if results and process.returncode >= 0 else "crash", output


def read_exceptions() -> dict[str, str]:
    lines = (HERE / "piglit_exceptions.txt").read_text(encoding="utf-8").splitlines()
    entries = (line.split(" ", 1) for line in lines if line and not line.startswith("#"))
    return {name: result for result, name in entries}


def main(drmshader: str, part: str = "") -> int:
    piglit = next(Path("/usr/lib").glob("*/piglit"), None)
    if not piglit:
        sys.exit("piglit is not installed")
    available, exceptions = select_tests(piglit), read_exceptions()
    if stale := exceptions.keys() - available.keys():
        sys.exit(f"these exceptions name no test: {', '.join(sorted(stale))}")
    tests = {name: command for name, command in available.items() if part in name}
    if not tests:
        sys.exit("no test is selected")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(partial(run, Path(drmshader).resolve(), piglit), tests.values()))
    unexpected = 0
    for name, (result, output) in zip(tests, outcomes):
        if result != exceptions.get(name, "pass"):
            unexpected += 1
            print(f"{result} {name}\n    {' '.join(tests[name])}\n{output[-1500:]}")
    counts = Counter(result for result, _ in outcomes)
    print(f"{len(tests)} tests:", ", ".join(f"{n} {word}" for word, n in counts.most_common()),
          f"({unexpected} unexpected)")
    return 1 if unexpected else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
