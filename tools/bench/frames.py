"""Our own workloads (workloads/), whose pictures must agree for their times to count."""

import json
from typing import Any, Iterator

from PIL import Image, ImageChops

from tools.bench.measure import BenchError, Case, Driver, Run, Setup, compare, run_program

NAMES = ["windows", "tiny-draws", "text", "rounded", "video", "divergent", "mesh", "overdraw",
         "transfers"]
CASES = [f"{name} {size}" for name in NAMES for size in ("1280x720", "1920x1080")]

# Two right drivers differ in rounding, in levels of detail, and at a few edges. These are steps of
# one channel of 255.
MEAN_DIFFERENCE = 1.0
LARGE_DIFFERENCE, LARGE_SHARE = 12, 0.002


def run_workload(driver: Driver, name: str, **options: object) -> dict[str, Any]:
    command = [str(driver.build / "tools/bench_workloads"), name]
    command += [f"--{option}={value}" for option, value in options.items()]
    figures, renderer = run_program(command, driver.environment(), 60).splitlines()
    driver.checked(Run(renderer, 1, 1))
    return {"renderer": renderer, **json.loads(figures)}


def check_pictures(first: bytes, second: bytes) -> None:
    if not any(second) or len(first) != len(second):
        raise BenchError("a picture is empty")
    a, b = (Image.frombytes("L", (len(data), 1), data) for data in (first, second))
    counts = ImageChops.difference(a, b).histogram()
    mean = sum(step * count for step, count in enumerate(counts)) / len(first)
    large = sum(counts[LARGE_DIFFERENCE:]) / len(first)
    if mean > MEAN_DIFFERENCE or large > LARGE_SHARE:
        raise BenchError(f"the pictures differ: by {mean:.2f} on average, widely in {large:.2%}")


def measure_case(name: str, setup: Setup) -> Case:
    workload, size = name.split()
    width, height = size.split("x")
    pictures = {driver.name: setup.folder / f"{driver.name}.raw" for driver in setup.turns()}

    def run(driver: Driver) -> Run:
        result = run_workload(driver, workload, width=width, height=height,
                              seconds=setup.options.duration, picture=pictures[driver.name])
        return driver.checked(Run(result["renderer"], result["wall"], result["cpu"]))

    case = compare(name, setup, run)
    try:
        if not case.error:
            check_pictures(*(path.read_bytes() for path in pictures.values()))
    except BenchError as error:
        case.error = str(error)
    return case


def measure(setup: Setup) -> Iterator[Case]:
    return (measure_case(name, setup) for name in setup.chosen(CASES))
