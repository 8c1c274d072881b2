"""`drmshader exec --device virtual:MODEL` and `drmshader decode`, with client.c as the program.

usage: test_command.py DRMSHADER CLIENT
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DRMSHADER, CLIENT = sys.argv[1:3]
Done = subprocess.CompletedProcess[str]


def drmshader(*words: str, switches: str = "") -> Done:
    return subprocess.run([DRMSHADER, *words], env=os.environ | {"DRMSHADER_VGPU": switches},
                          capture_output=True, text=True, errors="replace", timeout=120,
                          check=False)


def execute(*program: str, switches: str = "", model: str = "a320") -> Done:
    return drmshader("exec", "--device", f"virtual:{model}", "--driver", "system", "--", *program,
                     switches=switches)


class Command(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def passes(self, group: str, switches: str, count: int = 1, status: int = 0) -> Done:
        result = execute(CLIENT, group, switches=switches)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertIn(f"PASSED  ] {count} test", result.stderr)
        return result

    def refuses(self, result: Done, words: str) -> None:
        self.assertEqual(result.returncode, 2)
        self.assertIn(words, result.stderr)

    def test_the_kernel_side(self) -> None:
        result = self.passes("plain_*", "delay=100000,trace", count=5)
        self.assertIn("GEM_SUBMIT is refused: stream 0 is empty, unaligned", result.stderr)
        self.passes("unawaited", "")

    def test_injected_faults(self) -> None:
        self.passes("failing", "fail=GEM_NEW:2:EIO,memory=1")
        self.passes("interrupted_then_unplugged", "interrupt=2,unplug=4")
        self.passes("hanging", "hang=1")

    def test_a_violation_stops_the_program(self) -> None:
        result = execute(CLIENT, "violating")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, "violation: job 1: .* in no buffer .* at CP_MEM_WRITE")
        self.assertNotIn("PASSED", result.stderr)
        self.passes("violating", "keep-going", status=1)

    def test_the_programs_status_is_returned_and_nothing_is_left(self) -> None:
        result = execute("sh", "-c", 'echo "$DRMSHADER_VGPU_ROOT"; test -c /dev/dri/* && exit 7')
        self.assertEqual(result.returncode, 7)
        self.assertFalse(Path(result.stdout.strip()).exists())
        self.assertEqual(execute("sh", "-c", "kill -TERM $$").returncode, 128 + 15)
        self.assertEqual(subprocess.call(["env", "--ignore-signal=CHLD", DRMSHADER, "exec",
                                          "--device", "virtual:a320", "sh", "-c", "exit 7"]), 7)

    def test_an_inner_exec_shares_the_gpu(self) -> None:
        show = "printenv DRMSHADER_VGPU_ROOT"
        result = execute("sh", "-c", f'{show}; "$0" exec --device virtual:a320 --driver system '
                         + show, DRMSHADER)
        outer, inner = result.stdout.split()
        self.assertEqual(outer, inner)

    def test_wrong_usage(self) -> None:
        self.refuses(execute("true", model="a999"), "no virtual GPU 'a999'; this build has")
        self.refuses(execute("no-such-program"), "cannot run no-such-program")
        self.refuses(execute("true", switches="fail=NOTHING:1"), "no ioctl 'NOTHING'")
        self.refuses(execute("true", switches=f"capture={self.folder}"), "cannot write")
        for wrong in ("delay", "delay=-1", "trace=1", "fail=any:1:ENOPE", "colour"):
            self.refuses(execute("true", switches=wrong), f"'{wrong}' in DRMSHADER_VGPU")

    def test_captures_and_counters(self) -> None:
        capture, counters = self.folder / "capture", self.folder / "counters"
        self.passes("unawaited", f"capture={capture},counters={counters}")
        job = json.loads(counters.read_text())
        self.assertEqual((job["job"], job["bytes_read"], job["bytes_written"]), (1, 12, 4))
        self.assertIn("CP_MEM_WRITE 0x1000190 0x1\n", drmshader("decode", str(capture)).stdout)

        good = capture.read_bytes()
        for data, words in [(b"", "not a capture"), (good[:-3], "cut short"),
                            (good.replace(b"capture 1", b"capture 2"), "not of version 1"),
                            (good.replace(b"a320", b"a999"), "model that this build lacks")]:
            capture.write_bytes(data)
            self.refuses(drmshader("decode", str(capture)), words)
        noise = random.Random(1)
        for _ in range(40):
            spoilt = bytearray(good)
            spoilt[noise.randrange(len(good))] = noise.randrange(256)
            capture.write_bytes(spoilt)
            self.assertIn(drmshader("decode", str(capture)).returncode, (0, 2))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
