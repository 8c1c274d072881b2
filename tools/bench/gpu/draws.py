"""What a draw costs the CPU, and what a frame asks of the kernel, on a GPU that draws nothing."""

import re
import statistics
from typing import Any

from tools.bench.gpu.side import CLIENT, Pair, Side
from tools.bench.measure import BenchError

CASES = ["unchanged", "uniform", "program", "client-arrays"]
FIGURES = ("instructions", "ioctls", "allocations")


def run(side: Side, cases: list[str]) -> dict[str, Any]:
    output = side.run([CLIENT, "draws", *cases], ["idle", "trace"], counted=True)
    frames: dict[str, list[tuple[float, int, int]]] = {}
    for case, draws, log in re.findall(r"^frame (\S+) (\d+)$(.*?)(?=^frame|^end)", output,
                                       re.M | re.S):
        start, end = map(int, re.findall(r"^instructions (\d+)$", log, re.M))
        ioctls = re.findall(r"^vgpu: (\w+): \w+$", log, re.M)
        frames.setdefault(case, []).append((
            (end - start) / int(draws), len(ioctls),
            sum(name in ("GEM_NEW", "GEM_CREATE") for name in ioctls)))
    if list(frames) != cases or "vgpu: violation" in output:
        raise BenchError(f"the draws failed on {side.name}:\n{output[-1500:]}")
    return {case: dict(zip(FIGURES, map(statistics.fmean, zip(*rows))))
            for case, rows in frames.items()}


def measure(pair: Pair) -> dict[str, Any]:
    if pair.peer.build and pair.ours.is_arm:
        raise BenchError("only this tree is built for arm64, so use a Tesla to compare two builds")
    cases = pair.chosen(CASES)
    theirs, ours = (side.remembered("draws", cases, pair.options.fresh,
                                    lambda names: run(side, names))
                    for side in (pair.peer, pair.ours))
    print(f"{'':14}instructions a draw   ratio   ioctls a frame   allocations")
    for case in cases:
        a, b = ([side[case][figure] for figure in FIGURES] for side in (ours, theirs))
        print(f"{case:14}{a[0]:10.0f}{b[0]:9.0f}{a[0] / b[0]:8.2f}{a[1]:10.1f}{b[1]:7.1f}"
              f"{a[2]:8.1f}{b[2]:6.1f}")
    return {case: {pair.ours.name: ours[case], pair.peer.name: theirs[case]} for case in cases}
