"""Runs a fuzzer on its seeds, on seeded mutations of them, and on what it has found before.

A finding whose name starts with `refused` must be refused, and any other must be read.

usage: test_replay.py REPLAY FUZZER STRIDE [DEVICE]
"""

import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tests.fuzz import seeds

COMMAND = Path(os.environ["DRMSHADER_BUILD"]) / "drmshader"
REPLAY, FUZZER, STRIDE, DEVICE = [*sys.argv[1:], "cpu"][:4]


def mutate(data: bytes, generator: random.Random) -> bytes:
    start, source = generator.randrange(len(data)), generator.randrange(len(data))
    length = generator.randint(1, 8)
    return data[:start] + data[source:source + length] + data[start + length:]


class Replay(unittest.TestCase):
    def count_well_formed(self, inputs: list[bytes]) -> int:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(index)) for index in range(len(inputs))]
            for path, data in zip(paths, inputs):
                path.write_bytes(data)
            result = subprocess.run(
                [COMMAND, "exec", "--device", DEVICE, "--", REPLAY, FUZZER, *paths],
                env=os.environ | seeds.environment(FUZZER), capture_output=True, text=True,
                errors="replace", timeout=500, check=False)
        self.assertEqual(result.returncode, 0, result.stderr[-4000:])
        return int(result.stdout)

    def test_seeds_and_mutations(self) -> None:
        inputs = seeds.seeds(FUZZER, COMMAND, installed=False)[::int(STRIDE)]
        generator = random.Random(1)
        # Seeds that the readers refuse would leave the search nothing to start from.
        self.assertGreater(self.count_well_formed(inputs), len(inputs) // 4)
        self.count_well_formed([mutate(data, generator) for data in inputs])

    def test_findings(self) -> None:
        for path in sorted(Path(__file__).parent.glob(f"findings/{FUZZER}/*")):
            with self.subTest(path.name):
                self.assertEqual(self.count_well_formed([path.read_bytes()]),
                                 not path.name.startswith("refused"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
