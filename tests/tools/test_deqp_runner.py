"""The dEQP runner, against a script that reports in dEQP's way and does what each case's name says.
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUNNER = Path(__file__).resolve().parents[2] / "tools/deqp/runner.py"

SUITE = r"""#!/bin/sh
for word; do case $word in --deqp-caselist-file=*) list=${word#*=} ;; esac; done
while read -r name; do
    [ "$name" = absent ] && continue
    echo "Test case '$name'.."
    case $name in
    crash) kill -KILL $$ ;;
    hang) exec sleep 100 ;;
    *) echo "  ${name%.*} (because (of) it)" ;;
    esac
done <"$list"
"""


class Runner(unittest.TestCase):
    def run_cases(self, cases: str, known: str = "", *more: str) -> tuple[int, dict[str, str]]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for file, text in {"suite": SUITE, "cases": cases, "known": known}.items():
                (folder / file).write_bytes(text.encode())
            (folder / "suite").chmod(0o700)
            (folder / "results").touch()
            status = subprocess.call(
                [sys.executable, RUNNER, "suite", "cases", "--known=known", "--results=results",
                 "--driver=system", "--no-weston", *more], cwd=folder)
            lines = (folder / "results").read_text().splitlines()
            return status, {line.split("\t")[0]: line.split("\t")[1] for line in lines}

    def test_the_batch_goes_on_after_a_crash_or_hang(self) -> None:
        results = {"Pass.a": "Pass", "crash": "Crash", "Fail.b": "Fail", "hang": "Timeout",
                   "absent": "Missing", "NotSupported.c": "NotSupported"}
        self.assertEqual(self.run_cases("\n".join(results), "", "-j1", "--timeout=3"), (1, results))

    def test_known_failures_must_match_exactly(self) -> None:
        cases = "\ufeffPass.a\r\n# \u00e9\r\nFail.b"
        self.assertEqual(self.run_cases(cases, "Fail.b # why"),
                         (0, {"Pass.a": "Pass", "Fail.b": "Fail"}))
        self.assertEqual(self.run_cases(cases)[0], 1)
        self.assertEqual(self.run_cases(cases, "Fail.b\nPass.a")[0], 1)

    def test_selecting_nothing_is_no_pass(self) -> None:
        self.assertEqual(self.run_cases("Pass.a", "", "--match=other"), (2, {}))


if __name__ == "__main__":
    unittest.main()
