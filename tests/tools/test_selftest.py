"""`drmshader selftest`, and the replay of what it packs up.

usage: test_selftest.py MODEL...
"""

import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(Path(os.environ["DRMSHADER_BUILD"]) / "drmshader")
MODELS = sys.argv[1:]
STEPS = 1 + sum(len(list((ROOT / folder).glob("*.shader_test")))
                for folder in ("tools/selftest/ladder", "tests/shaders"))


class Selftest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "tmp").mkdir()

    def command(self, *words: str, faults: str = "") -> "subprocess.CompletedProcess[str]":
        environment = {"DRMSHADER_VGPU": faults, "TMPDIR": str(self.folder / "tmp"),
                       "DRMSHADER_CACHE": str(self.folder / "cache")}
        return subprocess.run([COMMAND, *words], cwd=self.folder, env=os.environ | environment,
                              text=True, errors="replace", capture_output=True, check=False)

    def selftest(self, device: str, *words: str, faults: str = "") -> dict[str, str]:
        """Returns the message of each step that failed."""
        result = self.command("selftest", "--device", device, "--junit", "results.xml", *words,
                              faults=faults)
        cases = list(ElementTree.parse(self.folder / "results.xml").iter("testcase"))
        failures = {case.attrib["name"]: failure.attrib["message"] for case in cases
                    for failure in case.iter("failure")}
        skips = [skip.attrib["message"] for case in cases for skip in case.iter("skipped")]
        self.assertEqual(len(cases), STEPS)
        self.assertTrue(all(skips))
        self.assertEqual(result.returncode, int(bool(failures)), result.stdout + result.stderr)
        self.assertIn(f"{STEPS - len(failures) - len(skips)} passed, {len(failures)} failed, "
                      f"{len(skips)} skipped\n", result.stdout)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        return failures

    def pixels(self, name: str) -> bytes:
        with Image.open(self.folder / name) as image:
            return bytes(image.tobytes())

    def test_sound_devices_pass_and_leave_no_archive(self) -> None:
        for device in ["cpu"] + [f"virtual:{model}" for model in MODELS]:
            self.assertEqual(self.selftest(device), {}, device)
        self.assertEqual(list(self.folder.glob("*.tar.gz")), [])

    def test_an_absent_device_fails_and_its_name_stays_text(self) -> None:
        failures = self.selftest('/dev/dri/<a b="&">\x01')
        self.assertEqual(list(failures), ["00-open"])
        self.assertIn('/dev/dri/<a b="&">\ufffd', failures["00-open"])

    def test_a_failure_is_seen_under_a_parent_that_ignores_its_children(self) -> None:
        result = subprocess.run(["env", "--ignore-signal=CHLD", COMMAND, "selftest", "--device",
                                 "/dev/dri/absent"], cwd=self.folder, text=True,
                                capture_output=True, check=False)
        self.assertRegex(result.stdout, "00-open +FAIL")

    def test_an_interrupted_run_leaves_nothing(self) -> None:
        with subprocess.Popen([COMMAND, "selftest"], cwd=self.folder, stdout=subprocess.PIPE,
                              env=os.environ | {"TMPDIR": str(self.folder / "tmp")}) as process:
            assert process.stdout
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(list(self.folder.rglob("*")), [self.folder / "tmp"])

    def test_an_earlier_archive_is_kept(self) -> None:
        (self.folder / "drmshader-selftest.tar.gz").write_text("mine")
        self.selftest("/dev/dri/absent")
        self.assertEqual((self.folder / "drmshader-selftest.tar.gz").read_text(), "mine")
        self.assertTrue(tarfile.is_tarfile(self.folder / "drmshader-selftest-2.tar.gz"))

    def test_broken_textures_fail_at_their_step_and_replay(self) -> None:
        step = "drmshader-selftest/05-texture"
        for model in MODELS:
            failures = self.selftest(f"virtual:{model}", "--archive", "a.tar.gz",
                                     faults="broken-textures")
            self.assertEqual(list(failures), ["05-texture"], model)
            with tarfile.open(self.folder / "a.tar.gz") as archive:
                archive.extractall(self.folder)
            self.assertIn("renderer: drmshader",
                          (self.folder / "drmshader-selftest/device.txt").read_text())
            # The red and the blue quarter differ.
            difference = self.pixels(f"{step}.difference.png")
            self.assertEqual(difference.count(b"\xff\x00\x00\xff"), 64 * 64 // 2)
            for faults, picture in (("broken-textures", "observed"), ("", "expected")):
                result = self.command("replay", "--png", "again.png", f"{step}.capture",
                                      faults=faults)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertEqual(self.pixels("again.png"), self.pixels(f"{step}.{picture}.png"))
            result = self.command("decode", f"{step}.capture")
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertIn(f"job 1 on {model}", result.stdout)

    def test_other_faults_fail_at_their_steps(self) -> None:
        for model in MODELS:
            for faults, step in (("unplug=1", "00-open"), ("hang=1", "01-clear")):
                self.assertEqual(list(self.selftest(f"virtual:{model}", faults=faults)), [step])

    def test_a_step_that_never_ends_is_ended(self) -> None:
        os.mkfifo(self.folder / "never")
        failures = self.selftest(f"virtual:{MODELS[0]}", "--timeout", "1", faults="counters=never")
        self.assertEqual(failures, {"00-open": "it did not end within 1 seconds"})


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
