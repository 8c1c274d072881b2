"""Measures the CPU device beside Mesa's llvmpipe, with the same number of threads.

The drivers take turns, and each figure is the median of its repeats. For frame rates, a ratio above
1 means that drmshader is faster. For the GPU drivers and compilers, see --gpu all --help.
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tools.bench import figures, frames, glmark, report
from tools.bench.gpu import bench as gpu_bench
from tools.bench.measure import OTHER_BUILD, OURS, PEER, BenchError, Case, Driver, Setup
from tools.harness.weston import WestonError

ROOT = Path(__file__).resolve().parents[2]
RATE_SUITES = {"glmark2": glmark.measure, "workloads": frames.measure}
FIGURE_SUITES = {"startup": figures.startup, "scaling": figures.scaling, "serial": figures.serial,
                 "paced": figures.paced, "limits": figures.limits}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("filters", nargs="*", metavar="TEXT",
        help="run only the scenes and workloads whose name contains one of these")
    add("--list", action="store_true", help="print their names, and stop")
    add("--suite", action="append", choices=[*RATE_SUITES, *FIGURE_SUITES],
        help="may be repeated (default: glmark2 and workloads)")
    peers = parser.add_mutually_exclusive_group()
    peers.add_argument("--mesa", type=Path, metavar="PREFIX",
                       help="another Mesa than the system's; glmark2 then runs off screen")
    peers.add_argument("--against", type=Path, metavar="FOLDER",
                       help="another build of drmshader, in place of Mesa")
    add("--duration", type=float, default=2, help="seconds a run (default 2)")
    add("--repeats", type=int, default=3, help="runs for each driver (default 3)")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)),
        help="for both drivers (default: one for each processor)")
    add("--size", default="800x600", help="of glmark2's window (default 800x600)")
    add("--off-screen", action="store_true", help="glmark2 draws to a framebuffer object")
    add("--compositor", choices=["pixman", "gl", "none"], default="pixman",
        help="how the private Weston draws (default pixman)")
    add("--build", type=Path, default=ROOT / "build", metavar="FOLDER",
        help="the build to measure (default build)")
    add("--json", type=Path, metavar="FILE", help="every run (default bench.json in the build)")
    add("--chart", type=Path, metavar="FILE", help="the ratios (default bench.svg in the build)")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.json = options.json or options.build / "bench.json"
    options.chart = options.chart or options.build / "bench.svg"
    options.off_screen |= options.mesa is not None

    if not 0 < options.duration < math.inf or options.repeats < 1 or options.threads < 1:
        parser.error("the duration, repeats and threads must be above 0")
    if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", options.size):
        parser.error(f"the size must be like 800x600, not {options.size}")
    for text in options.filters:
        if not any(text in name for name in glmark.SCENES + frames.CASES):
            parser.error(f"no name contains '{text}'; see --list")
    if options.mesa and not (options.mesa / "lib/libEGL_mesa.so.0").exists():
        parser.error(f"{options.mesa} has no lib/libEGL_mesa.so.0")
    if options.against and not (options.against / "60_drmshader.json").exists():
        parser.error(f"{options.against} is not a build of drmshader")
    for path in (options.json, options.chart):
        if not path.parent.is_dir() and not options.list:
            parser.error(f"there is no folder {path.parent}")
    return options


def benchmark(setup: Setup) -> int:
    options = setup.options
    title = (f"{report.processor_name()}, {options.threads} threads, "
             f"median of {options.repeats} x {options.duration:g} s")
    print(title, flush=True)
    settings = ("size", "off_screen", "threads", "duration", "repeats", "compositor")
    results: dict[str, Any] = {"processor": report.processor_name(),
                               **{name: getattr(options, name) for name in settings}}
    charted: dict[str, list[Case]] = {}
    for suite in options.suite or RATE_SUITES:
        label = suite
        if suite == "glmark2":
            label += f", {options.size} {'off' if options.off_screen else 'on'} screen"
        if suite in FIGURE_SUITES:
            print(f"\n{label}", flush=True)
            for figure in FIGURE_SUITES[suite](setup):
                results.setdefault(suite, []).append(asdict(figure))
                print(report.figure_row(figure), flush=True)
            continue
        for case in RATE_SUITES[suite](setup):
            if label not in charted:
                print(f"\n{label}\n{report.heading(case.peer)}")
            charted.setdefault(label, []).append(case)
            print(report.case_row(case), flush=True)
        if label in charted:
            results[suite] = report.suite_json(charted[label])
            print(report.summary_lines(charted[label]))

    options.json.write_text(json.dumps(results, indent=1) + "\n")
    print(f"\nwrote {options.json}")
    if charted:
        options.chart.write_text(report.chart(f"Speed over {setup.peer.name}'s. {title}", charted))
        print(f"wrote {options.chart}")
    return int(any(case.error for cases in charted.values() for case in cases))


def main() -> int:
    if any(word.partition("=")[0] == "--gpu" for word in sys.argv[1:]):
        return gpu_bench.main()
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="drmshader-bench-") as name:
        folder = Path(name)
        peer = (Driver(OTHER_BUILD, options.threads, folder, options.against.resolve())
                if options.against else Driver(PEER, options.threads, folder, options.build,
                                               options.mesa and options.mesa.resolve()))
        setup = Setup(options, Driver(OURS, options.threads, folder, options.build), peer, folder)
        if options.list:
            print("\n".join(setup.chosen(glmark.SCENES + frames.CASES)))
            return 0
        try:
            return benchmark(setup)
        except (BenchError, WestonError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 130


if __name__ == "__main__":
    sys.exit(main())
