"""Measures the GPU compilers and drivers on virtual GPUs, beside Debian's Mesa or another build.

Every ratio is drmshader's over the peer's, so less is better. Where two figures stand together,
drmshader's is first. The suites:

  shaders   instructions, registers and spills over a corpus of real programs
  scenes    instructions executed and memory traffic, in a frame of each glmark2 scene
  compile   CPU time from source to machine code, over the corpus
  draws     CPU instructions for a draw; ioctls and allocations for a frame
  growth    compile time, up to shaders ten times as long as the corpus's longest

The corpus and Mesa's counts are kept in $XDG_CACHE_HOME/drmshader/bench. Times never are.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from tools.arm import ROOT
from tools.bench.glmark import SCENES
from tools.bench.gpu import corpus, draws, scenes, shaders, timing
from tools.bench.gpu.side import CLIENT, Pair, Side
from tools.bench.measure import BenchError
from tools.harness.weston import WestonError

MODELS = ["nv50", "nva0", "nva5", "a307", "a320", "a420", "mali400", "mali450"]
REPORTED_MODELS = ["nva5", "a320", "a420", "mali400"]
SUITES = {"shaders": shaders.measure, "scenes": scenes.measure, "compile": timing.compare,
          "draws": draws.measure, "growth": timing.grow}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("filters", nargs="*", metavar="TEXT",
        help="only the programs, scenes and cases whose name contains one of these")
    add("--gpu", action="append", required=True, choices=["all", *MODELS], metavar="MODEL",
        help=f"may be repeated; all is {', '.join(REPORTED_MODELS)}")
    add("--suite", action="append", choices=SUITES, help="may be repeated (default: shaders)")
    add("--part", choices=["all", corpus.TUNING, corpus.ASIDE], default="all",
        help="of the corpus; tune on `tuning` alone (default all)")
    add("--stage", action="append", choices=shaders.STAGES, help="report only this one")
    add("--code", action="store_true", help="print each program's code beside the peer's")
    add("--extremes", type=int, default=5, metavar="N", help="name the N best and worst")
    add("--every", type=int, default=1, metavar="N", help="time every Nth program or run every "
        "Nth scene")
    add("--size", default="800x600", help="of glmark2's window (default 800x600)")
    add("--build", type=Path, default=ROOT / "build", metavar="FOLDER",
        help="the build to measure (default build)")
    add("--against", type=Path, metavar="FOLDER", help="another build, as the peer")
    add("--corpus", type=Path, default=corpus.CACHE / "corpus", metavar="FOLDER",
        help="captured if it does not exist")
    add("--fresh", action="store_true", help="count Mesa's side again")
    add("--json", type=Path, metavar="FILE",
        help="all figures (default bench-gpu.json in the build)")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.against = options.against and options.against.resolve()
    options.json = options.json or options.build / "bench-gpu.json"
    if options.every < 1 or options.extremes < 0:
        parser.error("--every must be above 0, and --extremes not below")
    if not re.fullmatch(r"[1-9]\d*x[1-9]\d*", options.size):
        parser.error(f"the size must be like 800x600, not {options.size}")
    for path in (options.build / CLIENT, options.json.parent,
                 (options.against or options.build) / "60_drmshader.json"):
        if not path.exists():
            parser.error(f"there is no {path}")
    return options


def has_work(suite: str, pair: Pair) -> bool:
    names = {"scenes": SCENES, "draws": draws.CASES, "growth": list(timing.SHAPES)}
    return bool(pair.chosen(names[suite]) if suite in names else shaders.chosen_programs(pair))


def benchmark(options: argparse.Namespace) -> int:
    results: dict[str, dict[str, Any]] = {}
    failed = False
    for model in REPORTED_MODELS if "all" in options.gpu else options.gpu:
        pair = Pair(options, Side("drmshader", model, options.build, options.build),
                    Side("the other" if options.against else "Mesa", model, options.build,
                         options.against))
        suites = [suite for suite in options.suite or ["shaders"] if has_work(suite, pair)]
        if not suites:
            raise BenchError("nothing has such a name")
        for suite in suites:
            print(f"\n{model}, {suite}", flush=True)
            try:
                result = SUITES[suite](pair)
            except BenchError as error:
                result = {"errors": [str(error)]}
            for message in result.get("errors", []):
                print(f"FAILED {message}")
                failed = True
            results.setdefault(model, {})[suite] = result
    options.json.write_text(json.dumps(results, indent=1) + "\n")
    return int(failed)


def main() -> int:
    try:
        return benchmark(parse_options())
    except (BenchError, WestonError, OSError, subprocess.CalledProcessError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
