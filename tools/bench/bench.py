"""Times each of glmark2's default scenes on drmshader and on the system's llvmpipe.

The two drivers take turns on each scene, so that a busy moment of the machine hits both. A scene's
figure is the median of its repeats, and a ratio above 1 means that drmshader is faster.
"""

import argparse
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tools.harness.weston import Weston, WestonError

ROOT = Path(__file__).resolve().parents[2]
GLMARK = "glmark2-es2-wayland"
OURS, PEER = "drmshader", "llvmpipe"

# What glmark2 2023.01 runs when it is given no benchmark.
SCENES = [
    "build:use-vbo=false",
    "build:use-vbo=true",
    *(f"texture:texture-filter={name}" for name in ("nearest", "linear", "mipmap")),
    *(f"shading:shading={name}" for name in ("gouraud", "blinn-phong-inf", "phong", "cel")),
    *(f"bump:bump-render={name}" for name in ("high-poly", "normals", "height")),
    "effect2d:kernel=0,1,0;1,-4,1;0,1,0;",
    "effect2d:kernel=1,1,1,1,1;1,1,1,1,1;1,1,1,1,1;",
    "pulsar:quads=5:texture=false:light=false",
    "desktop:windows=4:effect=blur:blur-radius=5:passes=1:separable=true",
    "desktop:windows=4:effect=shadow",
    *(f"buffer:update-method={method}:interleave={interleave}:update-fraction=0.5"
      ":update-dispersion=0.9:columns=200"
      for method, interleave in (("map", "false"), ("subdata", "false"), ("map", "true"))),
    "ideas:speed=duration",
    "jellyfish",
    "terrain",
    "shadow",
    "refract",
    *(f"conditionals:vertex-steps={vertex}:fragment-steps={fragment}"
      for vertex, fragment in ((0, 0), (0, 5), (5, 0))),
    *(f"function:fragment-complexity={name}:fragment-steps=5" for name in ("low", "medium")),
    *(f"loop:{option}:vertex-steps=5:fragment-steps=5"
      for option in ("fragment-loop=false", "fragment-uniform=false", "fragment-uniform=true")),
]


class BenchError(Exception):
    pass


@dataclass
class Run:
    """Times are milliseconds a frame. CPU time is the sum over the program's threads."""
    renderer: str
    wall: float
    cpu: float


@dataclass
class Scene:
    name: str
    runs: dict[str, list[Run]] = field(default_factory=lambda: {OURS: [], PEER: []})
    error: str | None = None

    def median(self, driver: str, clock: str) -> float:
        return float(statistics.median(getattr(run, clock) for run in self.runs[driver]))

    def ratio(self, clock: str) -> float:
        return self.median(PEER, clock) / self.median(OURS, clock)


def parse_run(output: str, driver: str) -> Run:
    renderer = re.search(r"GL_RENDERER:\s*(.*)", output)
    times = re.search(r"FrameTime: ([\d.]+) ms \(User: ([\d.]+) ms, System: ([\d.]+) ms\)", output)
    if renderer and not renderer[1].startswith(driver):
        raise BenchError(f"{driver} was wanted, but the renderer is {renderer[1]}")
    if not renderer or not times or "Error:" in output:
        raise BenchError(f"the scene did not run on {driver}:\n{output.strip()}")
    run = Run(renderer[1], float(times[1]), float(times[2]) + float(times[3]))
    if run.wall <= 0 or run.cpu <= 0:
        raise BenchError(f"the run on {driver} was too short to time")
    return run


def run_scene(scene: str, driver: str, weston: Weston, options: argparse.Namespace) -> Run:
    command = [GLMARK, "--size", options.size, "--results", "fps:cpu",
               "--benchmark", f"{scene}:duration={options.duration}"]
    command += ["--off-screen"] if options.off_screen else []
    environment = weston.environment()
    environment.pop("__EGL_VENDOR_LIBRARY_FILENAMES", None)
    if driver == OURS:
        command = [str(options.drmshader), "exec", "--device", "cpu", "--", *command]
        environment["DRMSHADER_THREADS"] = str(options.threads)
    else:
        environment |= {"LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": "llvmpipe",
                        "LP_NUM_THREADS": str(options.threads)}
    try:
        result = subprocess.run(command, env=environment, text=True, errors="replace",
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, timeout=options.duration + 120)
    except subprocess.TimeoutExpired:
        raise BenchError(f"the scene did not end on {driver}") from None
    if result.returncode:
        raise BenchError(f"{driver} ended with status {result.returncode}:\n{result.stdout}")
    return parse_run(result.stdout, driver)


def measure(name: str, weston: Weston, options: argparse.Namespace) -> Scene:
    scene = Scene(name)
    try:
        for repeat in range(options.repeats):
            for driver in (PEER, OURS) if repeat % 2 else (OURS, PEER):
                scene.runs[driver].append(run_scene(name, driver, weston, options))
    except BenchError as error:
        scene.error = str(error)
    return scene


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else os.uname().machine


def format_row(scene: Scene) -> str:
    if scene.error:
        return f"{scene.name:48.48} failed: {scene.error}"
    ours, peer = scene.median(OURS, "wall"), scene.median(PEER, "wall")
    return (f"{scene.name:48.48} {1000 / ours:9.1f} {1000 / peer:9.1f} {scene.ratio('wall'):6.2f}"
            f" {scene.median(OURS, 'cpu'):10.2f} {scene.median(PEER, 'cpu'):9.2f}"
            f" {scene.ratio('cpu'):6.2f}")


def summarize(scenes: list[Scene]) -> dict[str, Any] | None:
    """A mean that left out a failed scene would flatter, so then there is none."""
    if any(scene.error for scene in scenes):
        return None
    worst = min(scenes, key=lambda scene: scene.ratio("wall"))
    return {"geometric_mean": statistics.geometric_mean(scene.ratio("wall") for scene in scenes),
            "cpu_geometric_mean": statistics.geometric_mean(scene.ratio("cpu") for scene in scenes),
            "worst_scene": worst.name, "worst_ratio": worst.ratio("wall")}


def report(scenes: list[Scene], options: argparse.Namespace) -> dict[str, Any]:
    settings = ("size", "off_screen", "threads", "duration", "repeats", "compositor")
    return {"processor": processor_name(),
            **{name: getattr(options, name) for name in settings},
            "summary": summarize(scenes),
            "scenes": [asdict(scene) | {"ratio": None if scene.error else scene.ratio("wall")}
                       for scene in scenes]}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="TEXT",
                        help="run only the scenes whose name contains one of these")
    parser.add_argument("--list", action="store_true", help="print the scenes' names, and stop")
    parser.add_argument("--duration", type=float, default=2, help="seconds a run (default 2)")
    parser.add_argument("--repeats", type=int, default=3, help="runs for each driver (default 3)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)),
                        help="for both drivers (default: one for each processor)")
    parser.add_argument("--size", default="800x600", help="of the window (default 800x600)")
    parser.add_argument("--off-screen", action="store_true", help="draw to a framebuffer object")
    parser.add_argument("--compositor", choices=["pixman", "gl", "none"], default="pixman",
                        help="how the private Weston draws (default pixman)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every run here")
    parser.add_argument("--drmshader", type=Path, default=ROOT / "build/drmshader", metavar="FILE",
                        help="the command to measure (default build/drmshader)")
    options = parser.parse_args()
    if not 0 < options.duration < math.inf or options.repeats < 1 or options.threads < 1:
        parser.error("the duration, repeats and threads must be above 0")
    if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", options.size):
        parser.error(f"the size must be like 800x600, not {options.size}")
    for text in options.filters:
        if not any(text in name for name in SCENES):
            parser.error(f"no scene's name contains '{text}'; see --list")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"there is no folder {options.json.parent}")
    options.drmshader = options.drmshader.resolve()
    return options


def benchmark(names: list[str], options: argparse.Namespace) -> int:
    for program in (GLMARK, options.drmshader):
        if not shutil.which(program):
            raise BenchError(f"{program} is missing; ./dev bench installs and builds what it needs")
    print(f"{processor_name()}, {options.threads} threads, {options.size} "
          f"{'off' if options.off_screen else 'on'} screen, "
          f"median of {options.repeats} x {options.duration:g} s\n")
    print(f"{'':48} {'frames a second':^26} {'CPU milliseconds a frame':^27}")
    print(f"{'scene':48} {OURS:>9} {PEER:>9}  ratio {OURS:>10} {PEER:>9}  ratio", flush=True)
    scenes = []
    width, height = map(int, options.size.split("x"))
    with Weston(options.compositor, max(width, 1024), max(height, 768)) as weston:
        for name in names:
            scenes.append(measure(name, weston, options))
            print(format_row(scenes[-1]), flush=True)

    if options.json:
        options.json.write_text(json.dumps(report(scenes, options), indent=1) + "\n")
    summary = summarize(scenes)
    if not summary:
        print(f"\n{sum(bool(scene.error) for scene in scenes)} of {len(scenes)} scenes failed")
        return 1
    print(f"\ngeometric mean of {len(scenes)} scenes: {summary['geometric_mean']:.2f}"
          f" (CPU time: {summary['cpu_geometric_mean']:.2f})")
    print(f"worst: {summary['worst_ratio']:.2f}, {summary['worst_scene']}")
    print("renderers:", "; ".join(runs[0].renderer for runs in scenes[0].runs.values()))
    return 0


def main() -> int:
    options = parse_options()
    names = [name for name in SCENES if any(text in name for text in options.filters or [""])]
    if options.list:
        print("\n".join(names))
        return 0
    try:
        return benchmark(names, options)
    except (BenchError, WestonError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
