"""The corpus's machine code, as the simulator finds it in each driver's draws."""

import difflib
import itertools
import re
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from tools.bench.gpu import corpus
from tools.bench.gpu.side import CLIENT, Pair, Side
from tools.harness.weston import clean_environment

STAGES = ("vertex", "fragment")
HEADING = re.compile(r"^shader (\w+): (\d+) instructions, (\S+) registers, (\d+) spills, "
                     r"(\d+) bytes\n", re.M)
TOO_LONG_RATIO, TOO_LONG_EXTRA = 1.25, 3
WIDEST_COLUMN = 100


@dataclass
class Build:
    """What the client says of one program. Times are CPU milliseconds."""
    drawn: bool
    listing_end: int
    times: list[float]  # to compile each stage, and from link to draw
    log: str


def read_builds(output: str) -> Iterator[Build]:
    parts = re.split(r"^program (\w+) (\d+) (.*)\n", output, flags=re.M)
    for log, status, end, times in zip(*(parts[i::4] for i in range(4))):
        yield Build(status == "drawn" and "vgpu: " not in log, int(end),
                    [float(time) for time in times.split()],
                    re.sub(r"^renderer .*", "", log, flags=re.M).strip())


def read_listing(text: str) -> dict[str, Any]:
    """Takes the last of each stage, since the driver's own clear comes first."""
    parts = HEADING.split(text)[1:]
    return {stage: {"instructions": int(instructions), "registers": float(registers),
                    "spills": int(spills), "bytes": int(size), "listing": listing}
            for stage, instructions, registers, spills, size, listing
            in zip(*(parts[i::6] for i in range(6)))}


def count(side: Side, paths: list[Path]) -> dict[str, Any]:
    """Gives each program its stages, or an error. A driver that dies is started again."""
    results: dict[str, Any] = {}
    with tempfile.NamedTemporaryFile() as file:
        while left := paths[len(results):]:
            output = side.run([CLIENT, "programs", *map(str, left)],
                              [f"shaders={file.name}", "keep-going"],
                              clean_environment() | {"BENCH_LISTING": file.name})
            text, start = Path(file.name).read_text(), 0
            for path, build in zip(left, read_builds(output)):
                stages = read_listing(text[start:build.listing_end])
                start = build.listing_end
                whole = build.drawn and all(stage in stages for stage in STAGES)
                results[path.stem] = stages if whole else {"error": build.log or "nothing drawn"}
            if len(results) < len(paths):
                results[paths[len(results)].stem] = {"error": "the driver died"}
    return results


def chosen_programs(pair: Pair) -> list[corpus.Program]:
    return [program for program in corpus.load(pair.options.corpus)
            if pair.options.part in ("all", program.part) and pair.chosen([program.name])]


def side_by_side(left: str, right: str) -> str:
    rows = list(itertools.zip_longest(left.splitlines(), right.splitlines(), fillvalue=""))
    width = max(len(text) for text, _ in rows)
    if width > WIDEST_COLUMN:
        return f"{left}\n{right}"
    return "\n".join(f"{a:{width}} | {b}".rstrip() for a, b in rows)


def show_code(pair: Pair, name: str, ours: dict[str, Any], theirs: dict[str, Any]) -> None:
    print(f"\n{pair.options.corpus / name}.shader_test")
    for stage in pair.options.stage or STAGES:
        texts = [f"{side.name}: {result['error']}" if "error" in result else
                 f"{side.name}, {stage}: {result[stage]['instructions']} instructions, "
                 f"{result[stage]['registers']:g} registers\n{result[stage]['listing']}"
                 for side, result in ((pair.ours, ours), (pair.peer, theirs))]
        if pair.peer.build:
            print("".join(difflib.unified_diff(texts[1].splitlines(True),
                                               texts[0].splitlines(True))))
        else:
            print(side_by_side(*texts))


def summarize(label: str, rows: list[tuple[str, Any, Any]], extremes: int) -> dict[str, Any]:
    def ratio(row: tuple[str, Any, Any]) -> float:
        return float(row[1]["instructions"] / row[2]["instructions"])

    def both(figure: str, combine: Any) -> list[float]:
        return [combine(ours[figure] for _, ours, _ in rows),
                combine(theirs[figure] for _, _, theirs in rows)]

    rows = sorted(rows, key=ratio)
    too_long = [row for row in rows if row[1]["instructions"] > max(
        TOO_LONG_RATIO * row[2]["instructions"], row[2]["instructions"] + TOO_LONG_EXTRA)]
    summary: dict[str, Any] = {
        "shaders": len(rows), "ratio": statistics.geometric_mean(map(ratio, rows)),
        "worst": ratio(rows[-1]), "longer": sum(ratio(row) > 1 for row in rows),
        "too_long": len(too_long), "instructions": both("instructions", sum),
        "registers": both("registers", statistics.fmean), "spills": both("spills", sum)}
    print("{:17}{shaders:5}{ratio:8.3f}{worst:7.2f}{longer:7}{too_long:9}{instructions[0]:9}"
          "{instructions[1]:7}{registers[0]:8.2f}{registers[1]:6.2f}{spills[0]:6}{spills[1]:5}"
          .format(label, **summary))
    worst = [row for i, row in enumerate(rows[::-1]) if extremes and (i < extremes
                                                                      or row in too_long)]
    for title, some in (("best", rows[:extremes]), ("worst", worst)):
        if some:
            print(f"    {title}: " + ", ".join(
                f"{name} {ours['instructions']}/{theirs['instructions']}"
                for name, ours, theirs in some))
    return summary


def measure(pair: Pair) -> dict[str, Any]:
    programs = chosen_programs(pair)
    paths = {program.name: program.path for program in programs}
    theirs, ours = (side.remembered("shaders", list(paths), pair.options.fresh,
                                    lambda names: count(side, [paths[name] for name in names]))
                    for side in (pair.peer, pair.ours))
    if pair.options.code:
        for name in paths:
            show_code(pair, name, ours[name], theirs[name])
    results: dict[str, Any] = {"errors": []}
    for name in paths:
        if "error" in ours[name] and "error" not in theirs[name]:
            results["errors"].append(f"{name}: {ours[name]['error']}")
    print(f"{'':17}count   ratio  worst longer too long    instructions     registers     spills")
    for part, stage in itertools.product((corpus.TUNING, corpus.ASIDE), STAGES):
        rows = [(name, ours[name][stage], theirs[name][stage])
                for name in (program.name for program in programs if program.part == part)
                if stage in ours[name] and stage in theirs[name]]
        if rows and stage in (pair.options.stage or STAGES):
            results[f"{part} {stage}"] = summarize(f"{part} {stage}", rows, pair.options.extremes)
    for side, found in ((pair.ours, ours), (pair.peer, theirs)):
        if refused := [name for name in paths if "error" in found[name]]:
            print(f"{side.name} does not compile {len(refused)}: {' '.join(refused)}")
    results["programs"] = {
        name: {side.name: {stage: {key: value for key, value in found[name][stage].items()
                                   if key != "listing"} for stage in STAGES if stage in found[name]}
               for side, found in ((pair.ours, ours), (pair.peer, theirs))} for name in paths}
    return results
