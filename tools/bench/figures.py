"""Suites whose results are not frame rates: start-up, scaling, pacing, and the machine's limits."""

import re
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Callable, Iterator

from tools.bench.frames import NAMES, run_workload
from tools.bench.measure import OURS, BenchError, Driver, Figure, Setup, run_program

Result = dict[str, Any]


def medians(repeats: int, *runs: Callable[[], Result]) -> list[dict[str, float]]:
    """Runs each in turn, and gives the median of each number that it reports."""
    rounds = [[run() for run in runs] for _ in range(repeats)]
    return [{name: statistics.median(result[name] for result in results)
             for name, value in results[0].items() if isinstance(value, (int, float))}
            for results in zip(*rounds)]


def compile_programs(setup: Setup, driver: Driver) -> Result:
    cold = replace(driver, cache=Path(tempfile.mkdtemp(dir=setup.folder)))
    times = run_workload(cold, "compiles", width=256, height=256)["compiles"]
    return {"first": times[0], "median": statistics.median(times)}


def draw_triangle(driver: Driver) -> Result:
    start = time.perf_counter()
    result = run_workload(driver, "triangle", width=256, height=256)
    return result | {"process": (time.perf_counter() - start) * 1000}


def startup(setup: Setup) -> Iterator[Figure]:
    repeats = setup.options.repeats
    ours, peer = medians(repeats, lambda: compile_programs(setup, setup.ours),
                         lambda: compile_programs(setup, setup.peer))
    yield Figure("a new program's first pixel, median of 40", "ms", ours["median"],
                 setup.peer.name, peer["median"])
    yield Figure("the first of them", "ms", ours["first"], setup.peer.name, peer["first"])

    draw_triangle(setup.ours)
    draw_triangle(setup.peer)
    ours, peer = medians(5 * repeats, lambda: draw_triangle(setup.ours),
                         lambda: draw_triangle(setup.peer))
    if ours["llvm"]:
        raise BenchError(f"{OURS} loaded LLVM, though its cache was warm")
    yield Figure("a process that draws a triangle, warm cache", "ms", ours["process"],
                 setup.peer.name, peer["process"])
    yield Figure("its peak memory", "MB", ours["peak_kilobytes"] / 1024, setup.peer.name,
                 peer["peak_kilobytes"] / 1024)


def scaling(setup: Setup) -> Iterator[Figure]:
    def runner(driver: Driver, name: str, **options: int) -> Callable[[], Result]:
        return lambda: run_workload(driver, name, seconds=setup.options.duration, **options)

    ours, repeats = setup.ours, setup.options.repeats
    for name, kind, width in (("overdraw", "fill", 1280), ("mesh", "geometry", 320)):
        size = {"width": width, "height": width * 9 // 16}
        one, many = medians(repeats, runner(replace(ours, threads=1), name, **size),
                            runner(ours, name, **size))
        yield Figure(f"{name} ({kind}-bound) on one thread", "ms", one["wall"],
                     f"{ours.threads} threads", many["wall"])

    for what, name, more, fewer in (
            ("triangles", "mesh", {"scale": 10}, {"scale": 1}),
            ("draws", "tiny-draws", {"scale": 10}, {"scale": 1}),
            ("pixels", "overdraw", {"width": 2560, "height": 1800}, {"width": 800, "height": 576})):
        large, small = medians(repeats, runner(ours, name, **more), runner(ours, name, **fewer))
        yield Figure(f"ten times the {what} ({name})", "ms", large["wall"], "once", small["wall"])

    huge, usual = medians(1, runner(ours, "tiny-draws", scale=200), runner(ours, "tiny-draws"))
    yield Figure("peak memory, a million draws a frame", "MB", huge["peak_kilobytes"] / 1024,
                 "5,000 draws", usual["peak_kilobytes"] / 1024)


def serial(setup: Setup) -> Iterator[Figure]:
    """The first second that the driver reports includes compiling, so this takes the last."""
    environment = setup.ours.environment() | {"DRMSHADER_DEBUG": "serial"}
    for name in NAMES:
        command = [str(setup.ours.build / "tools/bench_workloads"), name, "--seconds=2.2",
                   "--width=1920", "--height=1080"]
        shares = re.findall(r"serial share ([\d.]+)%", run_program(command, environment, 60, True))
        if not shares:
            raise BenchError("the serial share can be measured only with several threads")
        yield Figure(f"{name}, 1920x1080: work on one thread alone", "%", float(shares[-1]), "all",
                     100)


def paced(setup: Setup) -> Iterator[Figure]:
    def runner(driver: Driver, name: str) -> Callable[[], Result]:
        return lambda: run_workload(driver, name, width=800, height=600, pace=60,
                                    seconds=setup.options.duration)

    for name in ("windows", "text", "video"):
        ours, peer = medians(setup.options.repeats, runner(setup.ours, name),
                             runner(setup.peer, name))
        yield Figure(f"CPU time a frame, {name} at 60 a second", "ms", ours["cpu"], setup.peer.name,
                     peer["cpu"])
    yield Figure("CPU time in the idle second after that", "ms", ours["idle_cpu"], setup.peer.name,
                 peer["idle_cpu"])


def limits(setup: Setup) -> Iterator[Figure]:
    alone = replace(setup.ours, threads=1)
    for name, base in (("clear", "memset"), ("blit", "memcpy"), ("arithmetic", "a bare loop")):
        ours, machine = medians(setup.options.repeats,
                                lambda: run_workload(alone, name, seconds=setup.options.duration),
                                lambda: run_workload(alone, "machine"))
        yield Figure(f"{name}, 1280x720 on one thread", "ms", ours["wall"], base, machine[name])
