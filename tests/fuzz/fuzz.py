"""Runs libFuzzer on the driver, each until it has had its processor time or finds something.

FOLDER/NAME keeps a fuzzer's corpus, log and findings. `fuzz_replay NAME FILE`, which is in any
build with tests, runs a finding again.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.fuzz import seeds

# The longest input of each.
FUZZERS = {"glsl": 4096, "tgsi": 2048, "ir": 2048, "script": 4096, "binary": 2048,
           "capture": 65536, "calls": 1024}


def processor_seconds(group: int) -> float:
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text(encoding="utf-8", errors="replace").rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[2]) == group:
            ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def prepare(name: str, folder: Path, options: argparse.Namespace) -> list[str]:
    """Returns the command. It runs a copy of the program, so that a build does not disturb it."""
    command = options.build / "drmshader"
    inputs = seeds.seeds(name, command, installed=True)
    shutil.rmtree(folder / "seeds", ignore_errors=True)
    for part in ("corpus", "seeds", "findings"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for index, data in enumerate(inputs):
        (folder / "seeds" / str(index)).write_bytes(data)
    (folder / "dictionary").write_bytes(
        b"".join(b'"%s"\n' % word for word in [b"---", *seeds.dictionary(name, inputs)]))
    for stale in ("fuzz", "stop"):
        (folder / stale).unlink(missing_ok=True)
    shutil.copy(options.program, folder / "fuzz")
    front = [] if options.device == "cpu" else [command, "exec", "--device", options.device, "--"]
    return [*map(str, front), "./fuzz", f"--fuzzer={name}", "-dict=dictionary",
            f"-max_len={FUZZERS[name]}", "-stop_file=stop",
            f"-timeout={options.timeout}", f"-report_slow_units={options.timeout}",
            "-rss_limit_mb=2048", "-malloc_limit_mb=1000000", "-artifact_prefix=findings/",
            "corpus", "seeds"]


def run(name: str, options: argparse.Namespace, running: set[int]) -> bool:
    suffix = "" if options.device == "cpu" else "-" + re.split("[:/]", options.device)[-1]
    folder = options.folder / (name + suffix)
    command = prepare(name, folder, options)
    environment = os.environ | seeds.environment(name) | {"DRMSHADER_DEVICE": options.device}
    start, seconds, state = time.monotonic(), 0.0, "running"
    with open(folder / "log", "wb") as log, subprocess.Popen(
            command, cwd=folder, env=environment, stdout=log, stderr=log,
            process_group=0) as process:
        running.add(process.pid)
        while state == "running":
            seconds = max(seconds, processor_seconds(process.pid))
            if seconds >= options.minutes * 60:
                (folder / "stop").write_text("libFuzzer ignores an empty file")
            try:
                status = process.wait(10)
                state = {0: "clean", -signal.SIGKILL: "stopped"}.get(status, "FINDING")
            except subprocess.TimeoutExpired:
                pass
            (folder / "status.new").write_text(json.dumps(
                {"state": state, "wall": time.monotonic() - start, "processor": seconds}))
            (folder / "status.new").replace(folder / "status")
        running.discard(process.pid)
    return state == "clean"


def report(root: Path) -> None:
    print(f"{'last run of':16}{'state':9}{'minutes':>8}{'CPU min':>9}{'executions':>12}"
          f"{'edges':>8}")
    for path in sorted(root.glob("*/status")):
        status = json.loads(path.read_text())
        log = path.with_name("log").read_text(errors="replace")
        executions, edges = ([("0", "0")] + re.findall(r"^#(\d+)\s.*cov: (\d+)", log, re.M))[-1]
        print(f"{path.parent.name:16}{status['state']:9}{status['wall'] / 60:8.1f}"
              f"{status['processor'] / 60:9.1f}{executions:>12}{edges:>8}")
        if status["state"] == "FINDING":
            for line in re.findall(r"^(?:finding: |SUMMARY: |vgpu: ).*", log, re.M)[:1]:
                print("   ", line[:200])
            print("    see", path.with_name("log"))


def main() -> int:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(FUZZERS) + "; or all")
    parser.add_argument("--minutes", type=float, default=20,
                        help="of processor time for each; the default is 20")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="fuzzers at a time")
    parser.add_argument("--device", default="cpu", help="for script, binary and calls")
    parser.add_argument("--timeout", type=int, default=60, help="seconds for one input")
    parser.add_argument("--folder", type=path, default=seeds.ROOT / "build-fuzz/runs")
    parser.add_argument("--build", type=path, default=seeds.ROOT / "build",
                        help="whose command runs the virtual GPUs")
    parser.add_argument("--program", type=path, default=seeds.ROOT / "build-fuzz/tests/fuzz/fuzz")
    parser.add_argument("--report", action="store_true", help="only summarise the last runs")
    options = parser.parse_args()
    for name in set(options.names) - set(FUZZERS):
        parser.error(f"there is no fuzzer '{name}'")

    clean = True
    running: set[int] = set()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if not options.report:
        with ThreadPoolExecutor(options.jobs) as pool:
            try:
                clean = all(list(pool.map(lambda name: run(name, options, running),
                                          options.names or FUZZERS)))
            except KeyboardInterrupt:
                clean = False
                pool.shutdown(wait=False, cancel_futures=True)
                for group in list(running):
                    os.killpg(group, signal.SIGKILL)
    report(options.folder)
    return 0 if clean else 1


if __name__ == "__main__":
    sys.exit(main())
