"""Proves a virtual GPU by running Debian's unmodified Mesa on it.

The suites are `shaders` (our own GLSL tests), `glmark2` (its validation), `piglit` (a fixed sample
of its shader tests) and `programs` (some of its other tests). These long ones run only if they are
named: `execution` (all of piglit's shader tests for GLSL 1.10, 1.30 and ES 3.00), `geometry` (its
geometry tests for GLSL 1.50), `compute`, and `features` (feedback, compressed textures, gathers,
layers and more). The exit status is 0 if the failures are exactly those that
tests/vgpu/mesa/known-failures lists, 1 if not, and 2 for wrong usage.
"""

import argparse
import fnmatch
import hashlib
import json
import os
import re
import select
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tools.arm import arm64
from tools.harness.piglit import for_piglit
from tools.harness.weston import Weston, WestonError, clean_environment

ROOT = Path(__file__).resolve().parents[1]
LISTS = ROOT / "tests/vgpu/mesa"
PIGLIT = Path("/usr/lib/x86_64-linux-gnu/piglit")
SUITES = ("shaders", "glmark2", "piglit", "programs")
WHOLE_SUITES = {"execution": ("glsl-1.10", "glsl-1.30", "glsl-es-3.00"),
                "geometry": ("glsl-1.50",), "compute": ("arb_compute_shader",),
                "features": ("arb_texture_query_lod",)}
# Tesla has compute for ES 3.1 only, and piglit's tests ask for it by its desktop names.
COMPUTE_EXTENSIONS = ("compute_shader", "shader_storage_buffer_object", "shader_atomic_counters",
                      "shader_image_load_store", "shader_image_size")
SUBMIT_SCREEN = "tests/vgpu/libsubmit-screen.so"  # see its source
MEMORY_LIMIT = 3 << 30  # Mesa's compiler grows without end on some shaders
BATCH = 60
SECONDS_FOR_A_TEST = 120


@dataclass
class Result:
    status: str  # pass, skip or fail
    detail: str = ""


@dataclass
class Target:
    model: str
    drmshader: Path
    switches: list[str]  # for DRMSHADER_VGPU
    computes: bool = False

    def program(self, words: list[str]) -> list[str]:
        """Mesa's nouveau is built for this machine, and its other drivers only for ARM."""
        if not self.model.startswith("nv"):
            return arm64.emulated(words)
        piglit = PIGLIT / "bin" / words[0]
        return ["prlimit", f"--as={MEMORY_LIMIT}", str(piglit) if piglit.exists() else words[0],
                *words[1:]]

    def has_gl3(self) -> bool:
        return not self.model.startswith("mali")

    def list_of(self, name: str) -> list[list[str]]:
        return lines_of(LISTS / (name if self.has_gl3() else f"{name}-gl2"))

    def on_device(self) -> list[str]:
        return ["env", "DRMSHADER_VGPU=" + ",".join(self.switches),
                *arm64.on_device(self.drmshader, f"virtual:{self.model}")]

    def run(self, words: list[str], seconds: int, environment: dict[str, str]) -> str:
        """Returns the output. A program that is silent for `seconds` is ended."""
        output = b""
        with subprocess.Popen([*self.on_device(), *self.program(words)], env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            assert process.stdout
            while select.select([process.stdout], [], [], seconds)[0]:
                if not (more := os.read(process.stdout.fileno(), 65536)):
                    break
                output += more
            else:
                process.terminate()
                output += f"\nended after {seconds} silent seconds\n".encode()
        return output.decode(errors="replace")


def runner_for(text: str) -> str:
    return "shader_runner_gles3" if re.search(r"^\s*GL(SL)? ES", text, re.M) else "shader_runner"


def piglit_environment(target: Target) -> dict[str, str]:
    settings = {"PIGLIT_PLATFORM": "surfaceless_egl", "PIGLIT_SOURCE_DIR": str(PIGLIT)}
    if target.computes:
        settings["MESA_EXTENSION_OVERRIDE"] = " ".join(f"+GL_ARB_{name}"
                                                       for name in COMPUTE_EXTENSIONS)
        settings["LD_PRELOAD"] = str((target.drmshader.parent / SUBMIT_SCREEN).resolve(strict=True))
    if not target.has_gl3():
        # Piglit binds its framebuffer by the names that this extension gives.
        settings["MESA_EXTENSION_OVERRIDE"] = "+GL_ARB_framebuffer_object"
    return clean_environment() | settings


def result_of(output: str) -> Result:
    verdict = re.search(r'"result": "(pass|skip)"', output)
    return Result(verdict[1] if verdict and "vgpu:" not in output else "fail", output)


def run_batch(target: Target, runner: str, tests: list[tuple[str, Path]]) -> dict[str, Result]:
    """Runs the tests in one process, and starts another after a test that ended it."""
    results: dict[str, Result] = {}
    while left := tests[len(results):]:
        words = [runner, *[str(path) for _, path in left], "-auto", "-fbo", "-report-subtests"]
        output = target.run(words, SECONDS_FOR_A_TEST, piglit_environment(target))
        parts = re.split(r'^PIGLIT: (\{"subtest".*\})$', output, flags=re.M)
        for (name, _), log, verdict in zip(left, parts[0::2], parts[1::2]):
            status, = json.loads(verdict)["subtest"].values()
            results[name] = Result(status if status in ("pass", "skip") else "fail", log)
        if "vgpu: violation" in parts[-1] and len(results) == len(tests):
            results[tests[-1][0]] = Result("fail", parts[-1])
        elif len(results) < len(tests):
            # A test that is alone gives a result for the whole process.
            result = result_of(parts[-1])
            if result.status == "pass" and len(left) > 1:
                result.status = "fail"
            results[tests[len(results)][0]] = result
    return results


def run_tests(target: Target, tests: dict[str, Path], jobs: int) -> dict[str, Result]:
    groups: dict[str, list[tuple[str, Path]]] = {}
    for name, path in tests.items():
        groups.setdefault(runner_for(path.read_text(errors="replace")), []).append((name, path))
    with ThreadPoolExecutor(jobs) as pool:
        batches = [pool.submit(run_batch, target, runner, group[start:start + BATCH])
                   for runner, group in groups.items() for start in range(0, len(group), BATCH)]
    return {name: result for batch in batches for name, result in batch.result().items()}


def lines_of(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines()
            if line.strip() and not line.startswith("#")]


def execution_tests(folder: str) -> dict[str, Path]:
    return {str(path.relative_to(top)).removesuffix(".shader_test"): path
            for top in (PIGLIT / "tests/spec", PIGLIT / "generated_tests/spec")
            for path in sorted(top.glob(f"{folder}/execution/**/*.shader_test"))}


def whole_suite(suite: str) -> dict[str, Path]:
    return {name: path for folder in WHOLE_SUITES[suite]
            for name, path in execution_tests(folder).items()
            if suite != "geometry" or "[geometry shader]" in path.read_text(errors="replace")}


def piglit_sample(target: Target) -> dict[str, Path]:
    """Takes the tests of each pattern whose names hash lowest, so that nobody picked them."""
    available = execution_tests("glsl-*")
    chosen: set[str] = set()
    for count, pattern in target.list_of("piglit-sample"):
        names = fnmatch.filter(available, pattern)
        chosen.update(sorted(names, key=lambda name: hashlib.sha256(name.encode()).digest())
                      [:int(count)])
    return {name: available[name] for name in sorted(chosen)}


def own_tests(target: Target, folder: Path) -> dict[str, Path]:
    tests = {}
    for path in sorted(ROOT.glob("tests/shaders/*.shader_test")):
        text = path.read_text(encoding="utf-8")
        # Piglit's runner has neither TGSI nor a command for blending.
        if "tgsi]" not in text and "\nblend " not in text:
            tests[f"shaders/{path.stem}"] = folder / path.name
            (folder / path.name).write_text(for_piglit(text, target.has_gl3()), encoding="utf-8")
    return tests


def run_program(target: Target, words: list[str]) -> Result:
    return result_of(target.run([*words, "-auto", "-fbo"], 900, piglit_environment(target)))


def run_programs(target: Target, lines: list[list[str]], only: str, jobs: int) -> dict[str, Result]:
    commands = {name: words for words in lines
                if re.search(only, name := "programs/" + ",".join(words))}
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(commands, pool.map(lambda words: run_program(target, words),
                                           commands.values())))


def run_suite(target: Target, suite: str, only: str, jobs: int) -> dict[str, Result]:
    if suite == "glmark2":
        return run_glmark(target)
    if suite == "programs":
        return run_programs(target, target.list_of("piglit-programs"), only, jobs)
    if suite == "compute":
        target = replace(target, computes=True)
    with tempfile.TemporaryDirectory() as folder:
        tests = (whole_suite(suite) if suite in WHOLE_SUITES else
                 piglit_sample(target) if suite == "piglit" else own_tests(target, Path(folder)))
        results = run_tests(target, {name: path for name, path in tests.items()
                                     if re.search(only, name)}, jobs)
    programs = LISTS / f"piglit-programs-{suite}"
    return results | run_programs(target, lines_of(programs) if programs.exists() else [], only,
                                  jobs)


def run_glmark(target: Target) -> dict[str, Result]:
    """Mesa needs a compositor with a GPU, so Weston runs on a virtual one too."""
    weston = Weston(renderer="gl", width=64, height=64)
    weston.command = target.on_device() + target.program([*weston.command,
                                                          "--shell=kiosk-shell.so"])
    with weston:
        output = target.run(["glmark2-es2-wayland", "--validate", "--off-screen"], 1800,
                            weston.environment())
    statuses = {"Success": "pass", "Unknown": "skip"}
    results = {f"glmark2/{scene}:{options}": Result(statuses.get(verdict, "fail"), line)
               for line, scene, options, verdict
               in re.findall(r"^(\[(\S+)\] (\S+):.*?(\w+))$", output, re.M)}
    whole = "llvmpipe" not in output and "vgpu:" not in output and len(results) > 30
    return results if whole else results | {"glmark2/run": Result("fail", output[-2000:])}


def report(model: str, suite: str, results: dict[str, Result], verbose: bool) -> bool:
    known = [name for models, name, *_ in lines_of(LISTS / "known-failures")
             if fnmatch.fnmatch(model, models)]
    expected = bool(results)
    for name, result in results.items():
        if (result.status == "fail") != (name in known):
            expected = False
            print(f"{model} {name}: unexpected {result.status}\n{result.detail.strip()[-1500:]}")
        elif verbose:
            print(f"{model} {name}: {result.status}")
    counts = Counter(result.status for result in results.values())
    print(f"{model} {suite}: {counts['pass']} passed, {counts['fail']} failed, "
          f"{counts['skip']} skipped", flush=True)
    return expected and counts["pass"] > 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev mesa", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument("--suite", action="append", choices=[*SUITES, *WHOLE_SUITES],
                        help="the default is the first four")
    parser.add_argument("--only", default="", metavar="REGEX", help="of the tests' names")
    parser.add_argument("--coverage", type=Path, metavar="FOLDER",
                        help="add what was exercised to FOLDER/MODEL.coverage")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--verbose", action="store_true", help="list every result")
    parser.add_argument("--command", type=Path, default=ROOT / "build/drmshader")
    options = parser.parse_args()
    good = True
    for model in options.models:
        switches = [f"coverage={options.coverage}/{model}.coverage"] if options.coverage else []
        target = Target(model, options.command.resolve(), switches)
        if subprocess.run([*target.on_device(), "true"], check=False).returncode:
            return 2
        if not model.startswith("nv"):
            arm64.prepare()
        for suite in options.suite or SUITES:
            results = run_suite(target, suite, options.only, options.jobs)
            good &= report(model, suite, results, options.verbose)
    return 0 if good else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (OSError, subprocess.CalledProcessError, WestonError, re.error) as error:
        print(f"mesa: {error}", file=sys.stderr)
        sys.exit(2)
