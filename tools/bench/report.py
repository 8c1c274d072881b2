"""Results as a table, as JSON and as a chart."""

import html
import math
import os
import re
import statistics
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tools.bench.measure import OURS, Case, Figure


def heading(peer: str) -> str:
    return (f"{'':48} {'frames a second':^26} {'CPU milliseconds a frame':^27}\n"
            f"{'':48} {OURS:>9} {peer:>9}  ratio {OURS:>10} {peer:>9}  ratio")


def processor_name() -> str:
    text = Path("/proc/cpuinfo").read_text()
    fields = [re.search(rf"^{name}\s*: (.*)", text, re.MULTILINE)
              for name in ("model name", "cpu family", "model")]
    found = [field[1] for field in fields if field]
    return "{} (family {}, model {})".format(*found) if len(found) == 3 else os.uname().machine


def case_row(case: Case) -> str:
    if case.error:
        return f"{case.name:48.48} failed: {case.error}"
    return (f"{case.name:48.48} {1000 / case.median(OURS):9.1f}"
            f" {1000 / case.median(case.peer):9.1f} {case.ratio():6.2f}"
            f" {case.median(OURS, 'cpu'):10.2f} {case.median(case.peer, 'cpu'):9.2f}"
            f" {case.ratio('cpu'):6.2f}")


def figure_row(figure: Figure) -> str:
    return (f"{figure.name:48} {figure.value:9.2f} {figure.unit}  {figure.base_name + ':':>13}"
            f" {figure.base:8.2f} {figure.unit}  ratio {figure.value / figure.base:5.2f}")


def summarize(cases: list[Case]) -> dict[str, Any] | None:
    """A mean that left out a failed case would flatter, so then there is none."""
    if any(case.error for case in cases):
        return None
    worst = min(cases, key=Case.ratio)
    return {"geometric_mean": statistics.geometric_mean(case.ratio() for case in cases),
            "cpu_geometric_mean": statistics.geometric_mean(case.ratio("cpu") for case in cases),
            "worst": worst.name, "worst_ratio": worst.ratio()}


def summary_lines(cases: list[Case]) -> str:
    summary = summarize(cases)
    if not summary:
        return f"{sum(bool(case.error) for case in cases)} of {len(cases)} failed"
    return "\n".join([f"geometric mean of {len(cases)}: {summary['geometric_mean']:.2f}"
                      f" (CPU time: {summary['cpu_geometric_mean']:.2f})",
                      f"worst: {summary['worst_ratio']:.2f}, {summary['worst']}",
                      *(runs[0].renderer for runs in cases[0].runs.values())])


def suite_json(cases: list[Case]) -> dict[str, Any]:
    return {"summary": summarize(cases),
            "cases": [asdict(case) | {"ratio": None if case.error else case.ratio()}
                      for case in cases]}


def chart(title: str, suites: dict[str, list[Case]]) -> str:
    """An SVG with a bar for each ratio, and a line where the drivers are equal."""
    left, room, step = 340, 480, 16
    ratios = [case.ratio() for cases in suites.values() for case in cases if not case.error]
    top = math.ceil(max(ratios + [2]))

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y}" {style}>{html.escape(words)}</text>'

    bold = 'font-weight="bold"'
    parts, y = [text(10, 20, title, bold)], 30
    for suite, cases in suites.items():
        summary = summarize(cases)
        y += 2 * step
        mean = f": geometric mean {summary['geometric_mean']:.2f}" if summary else ""
        parts.append(text(10, y - 4, suite + mean, bold))
        first = y
        for case in cases:
            y += step
            length = 0 if case.error else case.ratio() / top * room
            parts += [text(left - 6, y - 4, case.name[:52], 'text-anchor="end"'),
                      f'<rect x="{left}" y="{y - 14}" width="{length:.0f}" height="12" '
                      'fill="#3b7dbd"/>',
                      text(left + length + 4, y - 4,
                           "failed" if case.error else f"{case.ratio():.2f}")]
        equal = left + room / top
        parts += [f'<path d="M{equal:.0f} {first}V{y}" stroke="#c33"/>',
                  text(equal, first - 4, cases[0].peer, 'text-anchor="middle" fill="#c33"')]
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + room + 50}" '
                      f'height="{y + 10}" font-family="sans-serif" font-size="11">',
                      '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>\n"])
