"""Runs clang-format, clang-tidy, shellcheck, flake8 and mypy, on the given files or on all."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# The analyser's default of 225,000 nodes a function takes several times as long.
TIDY = ["clang-tidy-14", "--quiet", "--extra-arg=-Wno-unknown-warning-option",
        "--extra-arg=-Wno-error", "--extra-arg=-Xclang", "--extra-arg=-analyzer-config",
        "--extra-arg=-Xclang", "--extra-arg=max-nodes=30000"]


def files_under(path: Path) -> list[Path]:
    """Lists source files, leaving out build folders and the hidden ones of tools."""
    if not path.is_dir():
        return [path]
    if (path / "meson-info").exists() or path.name in (".git", ".mypy_cache", "__pycache__"):
        return []
    return [file for child in sorted(path.iterdir()) for file in files_under(child)]


def is_shell(path: Path) -> bool:
    with path.open("rb") as file:
        return re.match(rb"(#!|# shellcheck shell=).*\b(ba)?sh\b", file.readline(80)) is not None


def generate_sources(build: Path) -> None:
    """Makes the generated files that others include, without compiling anything."""
    targets = subprocess.check_output(["ninja", "-C", str(build), "-t", "targets", "all"],
                                      text=True)
    names = re.findall(r"^(\S+\.(?:h|c|inc|def)): CUSTOM_COMMAND", targets, re.MULTILINE)
    subprocess.run(["ninja", "--quiet", "-C", str(build), "build.ninja", *names], check=True)


def write_database(build: Path) -> tuple[Path, set[Path]]:
    """Keeps one command for each file, since clang-tidy would run every one."""
    entries = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    by_file = {Path(entry["directory"], entry["file"]).resolve(): entry for entry in entries}
    folder = build / "lint"
    folder.mkdir(exist_ok=True)
    (folder / "compile_commands.json").write_text(json.dumps(list(by_file.values())))
    return folder, set(by_file)


def commands_for(files: list[Path], build: Path) -> list[list[str]]:
    def named(*suffixes: str) -> list[str]:
        return [os.path.relpath(file, ROOT) for file in files if file.suffix in suffixes]

    groups = [(["mypy", f"--cache-dir={build / 'mypy'}", "--no-error-summary"], named(".py")),
              (["flake8"], named(".py")),
              (["shellcheck"], [str(file) for file in files if is_shell(file)]),
              (["clang-format-14", "--dry-run", "--Werror"], named(".c", ".h"))]
    commands = [tool + names for tool, names in groups if names]
    if named(".c"):
        generate_sources(build)
        database, compiled = write_database(build)
        # The largest go first, so that no core is left with one at the end.
        for file in sorted(files, key=lambda file: -file.stat().st_size):
            if file in compiled:
                commands.append([*TIDY, "-p", str(database), str(file)])
            elif file.suffix == ".c":
                print(f"lint: this build does not compile {file}, so it is only format-checked")
    return commands


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, cwd=ROOT, text=True, errors="replace",
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode != 0:
        print(re.sub(r"(?m)^\d+ warnings? generated\.\n", "", result.stdout), end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a configured build folder")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], metavar="FILE")
    options = parser.parse_args()
    for path in options.paths:
        if not path.exists():
            parser.error(f"there is no file {path}")

    files = [file for path in options.paths for file in files_under(path.resolve())]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(passes, commands_for(files, options.build.resolve())))
    print(f"lint: {results.count(False)} of {len(results)} checks found faults")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
