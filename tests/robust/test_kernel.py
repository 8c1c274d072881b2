"""Each ioctl of a program's life fails in turn, and each job hangs, on one virtual GPU.

usage: test_kernel.py MODEL SURVIVOR STRIDE
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["DRMSHADER_BUILD"])
MODEL, SURVIVOR = sys.argv[1:3]
STRIDE = int(sys.argv[3])
RECOVERED = {"right", "no display, then right", "out of memory, then right", "lost, then right"}


def run(switches: str, capture: Path | None = None) -> "subprocess.CompletedProcess[str]":
    """Starts the simulator itself: `exec` would open the device too, and take the first faults."""
    return subprocess.run(
        [BUILD / "tools/vgpu/drmshader-vgpu", "run", MODEL, SURVIVOR],
        env=os.environ | {"DRMSHADER_VGPU": switches, "DRMSHADER_DEVICE": "/dev/dri/renderD128",
                          "__EGL_VENDOR_LIBRARY_FILENAMES": str(BUILD / "60_drmshader.json")}
        | ({"DRMSHADER_CAPTURE": str(capture)} if capture else {}),
        text=True, capture_output=True, timeout=100, check=False)


class Faults(unittest.TestCase):
    ioctls: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        cls.ioctls = re.findall(r"^vgpu: ([A-Z_]+)\b", run("trace").stderr, re.M)

    def outcome(self, switches: str, allowed: set[str]) -> str:
        result = run(switches)
        with self.subTest(switches):
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertIn(result.stdout.strip(), allowed)
        return result.stdout.strip()

    def test_each_ioctl_fails(self) -> None:
        self.assertGreater(len(self.ioctls), 20)
        errors = ["ENOMEM", "EIO", "EINVAL"]
        seen = {self.outcome(f"fail=any:{call}:{errors[call // STRIDE % 3]}", RECOVERED)
                for call in range(1, len(self.ioctls) + 1, STRIDE)}
        self.assertGreater(len(seen), 1)

    def test_each_ioctl_is_interrupted(self) -> None:
        self.outcome("interrupt=1", {"right"})

    def test_a_job_hangs(self) -> None:
        for job in (1, 2, 5):
            self.outcome(f"hang={job}", {"lost, then right"})
            if MODEL.startswith("mali"):
                self.outcome(f"hang={job},forgiving", {"lost, then right"})

    def test_a_capture_goes_on_after_a_refused_job(self) -> None:
        def replayed(switches: str) -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                capture, picture = Path(folder, "capture"), Path(folder, "picture.png")
                self.assertTrue(run(switches, capture).stdout.endswith("right\n"))
                subprocess.run([BUILD / "drmshader", "replay", "--png", picture, capture],
                               stdout=subprocess.DEVNULL, timeout=100, check=True)
                return picture.read_bytes()

        submit = next(name for name in self.ioctls if name in ("GEM_SUBMIT", "GEM_PUSHBUF"))
        self.assertEqual(replayed(f"fail={submit}:1"), replayed(""))

    def test_the_device_disappears(self) -> None:
        failures = ["no display", "out of memory", "lost"]
        allowed = {f"{first}, then {second}" for first in failures for second in failures}
        seen = {self.outcome(f"unplug={call}", allowed | {"right"})
                for call in range(1, len(self.ioctls) + 1, 5 * STRIDE)}
        self.assertTrue(seen & allowed)

    def test_memory_runs_out(self) -> None:
        for mebibytes in (1, 2, 4, 129):
            self.outcome(f"memory={mebibytes}", RECOVERED | {
                "no display, then no display", "out of memory, then out of memory"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[4:])
