"""Runs a list of dEQP cases in parallel, and compares the results with the known failures.

A case that crashes or hangs is recorded as such, and the rest of its batch runs in a new process.
The exit status is 0 if every result is as expected, 1 if not, and 2 for wrong usage.
"""

import argparse
import fnmatch
import os
import re
import select
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from tools.harness.weston import Weston, WestonError

ROOT = Path(__file__).resolve().parents[2]
GOOD = ("Pass", "NotSupported", "QualityWarning", "CompatibilityWarning", "Waiver")
BAD = ("Fail", "ResourceError", "InternalError", "Crash", "Timeout", "DeviceLost")
CASE_LINE = re.compile(r"Test case '(.*)'\.\.$")
RESULT_LINE = re.compile(rf"  ({'|'.join(GOOD + BAD)}) \((.*?)\)?$")


class RunError(Exception):
    pass


@dataclass
class Result:
    status: str
    detail: str


@dataclass
class Runner:
    command: list[str]
    folder: Path
    environment: dict[str, str]
    timeout: float
    total: int
    results: dict[str, Result] = field(default_factory=dict)
    stop: threading.Event = field(default_factory=threading.Event)

    def lines(self, process: "subprocess.Popen[bytes]") -> Iterator[str]:
        """Yields the output's lines. Raises TimeoutError when one case has taken too long."""
        assert process.stdout
        deadline, pending = time.monotonic() + self.timeout, b""
        while not self.stop.is_set():
            if time.monotonic() > deadline:
                raise TimeoutError
            if not select.select([process.stdout], [], [], 0.2)[0]:
                continue
            data = os.read(process.stdout.fileno(), 1 << 16)
            if not data:
                process.wait()
                return
            *complete, pending = (pending + data).split(b"\n")
            for line in (raw.decode(errors="replace") for raw in complete):
                if CASE_LINE.search(line):
                    deadline = time.monotonic() + self.timeout
                yield line

    def record(self, name: str, status: str, detail: str) -> None:
        self.results[name] = Result(status, detail)
        if status not in GOOD:
            print(f"[{len(self.results)}/{self.total}] {status}: {name} ({detail})", flush=True)

    def run_process(self, cases: list[str], case_list: str) -> None:
        """Records a result for at least one of the cases."""
        last, started, ending = "", False, "Crash"
        output: list[str] = []
        with subprocess.Popen([*self.command, f"--deqp-caselist-file={case_list}"],
                              cwd=self.folder, env=self.environment, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
            try:
                for line in self.lines(process):
                    if match := CASE_LINE.search(line):
                        last, started, output = match[1], True, []
                    elif started and (match := RESULT_LINE.match(line)):
                        self.record(last, match[1], match[2])
                        started = False
                    elif line.strip():
                        output = output[-4:] + [line.strip()]
            except TimeoutError:
                ending = "Timeout"
            finally:
                process.kill()
        detail = "; ".join([f"exit status {process.returncode}", *output])
        if self.stop.is_set():
            return
        if started or (last and process.returncode < 0):
            # A process that dies between cases was cleaning up after the last one.
            self.record(last, ending, detail)
        elif not last and process.returncode != 0:
            raise RunError(f"dEQP ran no case: {detail}")
        elif not last:
            for name in cases:
                self.record(name, "Missing", "the binary has no such case")

    def run_batch(self, cases: list[str]) -> None:
        while cases and not self.stop.is_set():
            with tempfile.NamedTemporaryFile("w", suffix=".txt", encoding="utf-8") as case_list:
                case_list.write("".join(f"{name}\n" for name in cases))
                case_list.flush()
                self.run_process(cases, case_list.name)
            left = [name for name in cases if name not in self.results]
            if left == cases and not self.stop.is_set():
                raise RunError(f"dEQP ran other cases than those asked for, such as {cases[0]}")
            cases = left


def read_names(path: Path) -> list[str]:
    """One name a line; `#` starts a comment."""
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    names = (line.partition("#")[0].strip() for line in lines)
    return list(dict.fromkeys(name for name in names if name))


def matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(name, f"*{pattern}*") for pattern in patterns)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev deqp", description=__doc__)
    add = parser.add_argument
    add("binary", type=Path, help="deqp-gles2 or deqp-egl, beside its data")
    add("case_list", type=Path, help="a file with one case a line")
    add("--known", type=Path, metavar="FILE", help="the cases that are expected to fail")
    add("--failures", type=Path, metavar="FILE", help="write the failing cases, as a case list")
    add("--results", type=Path, metavar="FILE", help="write each case, status and detail")
    add("--match", action="append", default=[], metavar="GLOB",
        help="run only cases that contain this; may be repeated")
    add("--skip", action="append", default=[], metavar="GLOB", help="leave out such cases")
    add("--every", type=positive, default=1, metavar="N", help="run every Nth case")
    add("--config", default="rgba8888d24s8ms0", help="default: %(default)s")
    add("--surface", choices=["window", "pbuffer", "fbo"], default="window")
    add("--size", type=positive, default=256, help="of the surface; default: %(default)s")
    add("--jobs", "-j", type=positive, default=len(os.sched_getaffinity(0)))
    add("--batch", type=positive, default=250, help="cases for one process")
    add("--timeout", type=positive, default=120, help="seconds for one case")
    add("--log", type=Path, metavar="FILE", help="keep dEQP's own log, of one process")
    add("--no-weston", action="store_true", help="use the environment's compositor")
    add("--drmshader", type=Path, default=ROOT / "build/drmshader", metavar="COMMAND")
    add("--driver", choices=["drmshader", "system"], default="drmshader")
    return parser.parse_args()


def program_path(program: Path) -> str:
    if not program.is_file() or not os.access(program, os.X_OK):
        raise RunError(f"{program} is not a program")
    return str(program.resolve())


def launcher(options: argparse.Namespace) -> list[str]:
    if options.driver == "drmshader":
        return [program_path(options.drmshader), "exec", "--"]
    if os.environ.get("DRMSHADER_DEVICE", "").startswith("virtual:"):
        return [program_path(options.drmshader), "exec", "--driver", "system", "--"]
    return []


def compositor(options: argparse.Namespace) -> Weston:
    """Mesa uses a GPU only if the compositor has one, so Weston gets a virtual GPU too."""
    if options.driver == "drmshader" or not launcher(options):
        return Weston()
    weston = Weston(renderer="gl", width=64, height=64, prefix=launcher(options))
    weston.command.append("--shell=kiosk-shell.so")
    return weston


def deqp_command(options: argparse.Namespace) -> list[str]:
    words = [*launcher(options), program_path(options.binary)]
    words += [f"--deqp-gl-config-name={options.config}", f"--deqp-surface-type={options.surface}",
              f"--deqp-surface-width={options.size}", f"--deqp-surface-height={options.size}",
              "--deqp-watchdog=disable"]
    if options.log:
        return words + [f"--deqp-log-filename={options.log.resolve()}"]
    return words + ["--deqp-log-filename=/dev/null", "--deqp-log-images=disable",
                    "--deqp-log-shader-sources=disable", "--deqp-log-flush=disable"]


def run(options: argparse.Namespace, cases: list[str]) -> dict[str, Result]:
    command = deqp_command(options)
    size = len(cases) if options.log else min(options.batch, -(-len(cases) // options.jobs))
    with ExitStack() as stack:
        environment = (dict(os.environ) if options.no_weston
                       else stack.enter_context(compositor(options)).environment())
        runner = Runner(command, options.binary.resolve().parent, environment, options.timeout,
                        len(cases))
        pool = stack.enter_context(ThreadPoolExecutor(options.jobs))
        stack.callback(runner.stop.set)
        list(pool.map(runner.run_batch, [cases[i:i + size] for i in range(0, len(cases), size)]))
    return {name: runner.results[name] for name in cases}


def report(options: argparse.Namespace, results: dict[str, Result], known: set[str]) -> bool:
    failing = [name for name, result in results.items() if result.status not in GOOD]
    unexpected = [name for name in failing if name not in known]
    fixed = [name for name, result in results.items()
             if name in known and result.status in GOOD and result.status != "NotSupported"]
    if options.failures:
        options.failures.write_text("".join(f"{name}\n" for name in failing))
    if options.results:
        options.results.write_text("".join(f"{name}\t{result.status}\t{result.detail}\n"
                                           for name, result in results.items()))
    for name in fixed:
        print(f"No longer fails: {name}")
    counts = Counter(result.status for result in results.values())
    print(f"{len(results)} cases:", ", ".join(f"{n} {word}" for word, n in counts.most_common()))
    print(f"{len(unexpected)} unexpected failures, {len(failing) - len(unexpected)} known, "
          f"{len(fixed)} known that no longer fail")
    return not unexpected and not fixed


def main() -> int:
    options = parse_arguments()
    try:
        known = set(read_names(options.known)) if options.known else set()
        cases = [name for name in read_names(options.case_list)
                 if matches(name, options.match or [""]) and not matches(name, options.skip)]
        if not cases:
            raise RunError(f"no case of {options.case_list} is selected")
        for output in (options.failures, options.results):
            if output:
                output.touch()  # so that a wrong path fails before the run
        return 0 if report(options, run(options, cases[::options.every]), known) else 1
    except (RunError, WestonError, OSError) as error:
        print(f"deqp: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
