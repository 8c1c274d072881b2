"""Running one thing on two drivers in turn."""

import argparse
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Sequence

from tools.harness.weston import clean_environment

OURS, PEER, OTHER_BUILD = "drmshader", "llvmpipe", "other"


class BenchError(Exception):
    pass


@dataclass
class Run:
    """Milliseconds a frame. CPU time is the sum over the program's threads."""
    renderer: str
    wall: float
    cpu: float


@dataclass
class Driver:
    name: str
    threads: int
    cache: Path
    build: Path
    prefix: Path | None = None  # of a Mesa that is not the system's

    def environment(self) -> dict[str, str]:
        environment = clean_environment() | {
            "DRMSHADER_DEVICE": "cpu", "DRMSHADER_THREADS": str(self.threads),
            "DRMSHADER_CACHE": str(self.cache / self.name),
            "LIBGL_ALWAYS_SOFTWARE": "1", "GALLIUM_DRIVER": PEER,
            "LP_NUM_THREADS": str(self.threads), "MESA_SHADER_CACHE_DIR": str(self.cache / PEER)}
        folder = (self.prefix or Path("/usr")) / "share/glvnd/egl_vendor.d"
        vendor = folder / "50_mesa.json" if self.name == PEER else self.build / "60_drmshader.json"
        environment["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(vendor)
        if self.prefix:
            environment["LD_LIBRARY_PATH"] = str(self.prefix / "lib")
        return environment

    def checked(self, run: Run) -> Run:
        if not run.renderer.startswith(PEER if self.name == PEER else OURS):
            raise BenchError(f"{self.name} was wanted, but the renderer is {run.renderer}")
        if run.wall <= 0 or run.cpu <= 0:
            raise BenchError(f"the run on {self.name} was too short to time")
        return run


@dataclass
class Setup:
    options: argparse.Namespace
    ours: Driver
    peer: Driver
    folder: Path  # temporary

    def chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names
                if any(text in name for text in self.options.filters or [""])]

    def turns(self) -> list[Driver]:
        """Each goes first in turn, so that a busy moment of the machine hits both."""
        return [driver for repeat in range(self.options.repeats)
                for driver in ((self.peer, self.ours) if repeat % 2 else (self.ours, self.peer))]


@dataclass
class Case:
    name: str
    runs: dict[str, list[Run]]
    error: str | None = None

    @property
    def peer(self) -> str:
        return next(name for name in self.runs if name != OURS)

    def median(self, driver: str, clock: str = "wall") -> float:
        return float(statistics.median(getattr(run, clock) for run in self.runs[driver]))

    def ratio(self, clock: str = "wall") -> float:
        """Above 1 where drmshader is faster."""
        return self.median(self.peer, clock) / self.median(OURS, clock)


@dataclass
class Figure:
    """A measurement that is not a frame rate, beside what it is compared with."""
    name: str
    unit: str
    value: float
    base_name: str
    base: float


def run_program(command: list[str], environment: dict[str, str], seconds: float,
                with_errors: bool = False) -> str:
    try:
        result = subprocess.run(command, env=environment, text=True, errors="replace",
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE, timeout=seconds + 300)
    except subprocess.TimeoutExpired:
        raise BenchError(f"{command[0]} did not end") from None
    if result.returncode:
        raise BenchError(f"{command[0]} ended with status {result.returncode}:\n"
                         f"{result.stdout}{result.stderr}")
    return result.stdout + (result.stderr if with_errors else "")


def compare(name: str, setup: Setup, run: Callable[[Driver], Run]) -> Case:
    case = Case(name, {OURS: [], setup.peer.name: []})
    try:
        for driver in setup.turns():
            case.runs[driver.name].append(run(driver))
    except BenchError as error:
        case.error = str(error)
    return case
