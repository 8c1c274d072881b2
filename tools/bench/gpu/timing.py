"""CPU time from source to machine code: beside Mesa's, and as shaders grow."""

import math
import statistics
import tempfile
from pathlib import Path
from typing import Any, Callable

from tools.bench.gpu import corpus
from tools.bench.gpu.shaders import Build, chosen_programs, count, read_builds
from tools.bench.gpu.side import CLIENT, Pair, Side
from tools.bench.measure import BenchError

# An emulator translates a compiler's code when it first runs, so these go first and do not count.
WARM_UP_STRIDE = 8
PHASES = ("compile vertex", "compile fragment", "link and draw")
GROWTH, REPEATS = 10, 5
VERTEX = "attribute vec4 p; varying vec4 v; void main() { gl_Position = p; v = p; }"
FRAGMENT = ("precision mediump float; varying vec4 v; uniform vec4 u[8]; uniform sampler2D s;\n"
            "vec4 f(vec4 a, float k) { return a.x > k ? a.yzwx * a : a + k; }\n"
            "void main() { vec4 a = v, b = v.wzyx;\n%s\ngl_FragColor = a + b; }")
SHAPES: dict[str, Callable[[int], str]] = {
    "arithmetic": lambda i: f"a = a.yzwx * b + u[{i % 8}]; b = max(b * 0.{i % 7 + 1}, a.zxwy);",
    "lookups": lambda i: f"a += texture2D(s, v.xy + u[{i % 8}].xy * b.x) * b; b.x *= a.y;",
    "calls": lambda i: f"a = f(a, b.y); b = f(b, a.z) * u[{i % 8}];",
    "branches": lambda i: f"if (a.x > u[{i % 8}].x) {{ a = sin(b) * a; b = sqrt(a) + b.yzwx; }}",
    "loops": lambda i: f"for (int i = 0; i < 99; i++) {{ if (a.x > u[{i % 8}].y) break; "
                       "a = a.yzwx * b + b; }"}


def build_all(side: Side, paths: list[Path], emulated: bool) -> list[Build]:
    warm_up = paths[::WARM_UP_STRIDE]
    output = side.run([CLIENT, "programs", *map(str, warm_up + paths)], ["idle"], timed=emulated)
    builds = list(read_builds(output))[len(warm_up):]
    if len(builds) < len(paths):
        raise BenchError(f"{side.name} died at {paths[len(builds)].name}:\n{output[-500:]}")
    return builds


def compare(pair: Pair) -> dict[str, Any]:
    paths = {program.name: program.path for program in chosen_programs(pair)}
    code = pair.peer.remembered("shaders", list(paths), False,
                                lambda names: count(pair.peer, [paths[name] for name in names]))
    chosen = [path for name, path in paths.items() if "error" not in code[name]]
    chosen = chosen[::pair.options.every]
    # An emulated drmshader is always this tree's, so two of our builds are timed natively.
    ours, theirs = (build_all(side, chosen, not pair.peer.build) for side in (pair.ours, pair.peer))
    rows = [(path.stem, a.times, b.times) for path, a, b in zip(chosen, ours, theirs) if a.drawn]
    if not rows:
        return {"errors": ["no program was compiled"]}
    print(f"{len(rows)} programs, mean ms{pair.ours.name:>14}{pair.peer.name:>10}   ratio")
    results: dict[str, Any] = {}
    for name, phases in [*((name, slice(i, i + 1)) for i, name in enumerate(PHASES)),
                         ("all", slice(None))]:
        a, b = results[name] = [statistics.fmean(sum(times[phases]) for _, times, _ in rows),
                                statistics.fmean(sum(times[phases]) for _, _, times in rows)]
        print(f"  {name:22}{a:11.3f}{b:10.3f}{a / b:8.3f}")
    ratios = {name: sum(a) / sum(b) for name, a, b in rows}
    results["ratio"] = statistics.geometric_mean(ratios.values())
    worst = sorted(ratios, key=lambda name: -ratios[name])[:pair.options.extremes]
    print(f"geometric mean of the ratios {results['ratio']:.3f}; worst: " +
          ", ".join(f"{name} {ratios[name]:.2f}" for name in worst))
    return results | {"programs": {name: [a, b] for name, a, b in rows}}


def grow(pair: Pair) -> dict[str, Any]:
    """Each shape is repeated until its code is as long as the corpus's longest, and ten times."""
    paths = [program.path for program in corpus.load(pair.options.corpus)]
    largest = max(result["fragment"]["instructions"] for result in count(pair.ours, paths).values()
                  if "fragment" in result)
    print(f"the corpus's largest shader has {largest} instructions\n"
          f"{'':12}    instructions                ms   exponent")
    results: dict[str, Any] = {"errors": []}
    with tempfile.TemporaryDirectory() as folder:
        def write(shape: str, steps: int) -> Path:
            path = Path(folder) / f"{shape}-{steps}.shader_test"
            body = "\n".join(map(SHAPES[shape], range(steps)))
            path.write_text(f"[vertex shader]\n{VERTEX}\n[fragment shader]\n{FRAGMENT % body}\n")
            return path

        def lengths(files: list[Path]) -> list[int]:
            found = list(count(pair.ours, files).values())
            if errors := [result["error"] for result in found if "error" in result]:
                raise BenchError(errors[0])
            return [result["fragment"]["instructions"] for result in found]

        for shape in pair.chosen(list(SHAPES)):
            try:
                steps = math.ceil(largest * GROWTH / lengths([write(shape, GROWTH)])[0])
                files = [write(shape, steps), write(shape, GROWTH * steps)]
                sizes = lengths(files)
            except BenchError as error:
                results["errors"].append(f"{shape}: {error}")
                continue
            builds = build_all(pair.ours, files * REPEATS, False)
            times = [min(sum(build.times) for build in builds[i::2]) for i in range(2)]
            exponent = math.log(times[1] / times[0], GROWTH)
            results[shape] = {"instructions": sizes, "ms": times, "exponent": exponent}
            print(f"{shape:12}{sizes[0]:8}{sizes[1]:8}{times[0]:9.2f}{times[1]:9.2f}"
                  f"{exponent:11.2f}", flush=True)
    return results
