"""Compares our command streams with Mesa's, for the same GL calls on the same virtual GPU.

usage: test_mesa_streams.py FAMILY SCENE

Silicon depends on state that no simulator knows of. So at each draw, every field of every register
and descriptor must be as Mesa has it, and every command that Mesa sends must be sent, unless
streams/FAMILY.txt explains why not. A line there that explains nothing is an error too.
streams/FAMILY.py has the MODELS, and parse(), which gives each draw's words from a listing. The
first word of a draw's name is its phase. With NATIVE, Mesa runs without an emulator.
"""

import fnmatch
import importlib
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tools.arm import arm64

HERE = Path(__file__).resolve().parent
COMMAND = Path(os.environ["DRMSHADER_BUILD"]) / "drmshader"

State = dict[str, str]
Draws = dict[str, dict[str, State]]


def capture(model: str, program: list[str], folder: str) -> str:
    path = Path(folder) / "capture"
    environment = os.environ | {"DRMSHADER_VGPU": f"capture={path}"}
    verdict = subprocess.check_output(program, env=environment, text=True, timeout=400)
    if verdict != "right\n":
        raise SystemExit(f"{program} on {model} drew a picture that is {verdict}")
    listing = subprocess.check_output([COMMAND, "decode", path], text=True)
    path.unlink()
    return listing


def differences(ours: Draws, mesas: Draws) -> dict[tuple[str, str], str]:
    """By phase and field. A word that only we write harms nothing."""
    found = {}
    for draw, words in mesas.items():
        phase = draw.split()[0]
        if draw not in ours:
            found[phase, "ABSENT"] = draw
            continue
        for name, theirs in words.items():
            mine = ours[draw].get(name)
            if mine is None:
                found[phase, f"{name}.UNWRITTEN"] = f"{draw}: Mesa has {theirs}"
                continue
            for field in theirs.keys() | mine.keys():
                if theirs.get(field) != mine.get(field):
                    found[phase, f"{name}.{field}"] = (
                        f"{draw}: Mesa has {theirs.get(field, 0)}, we have {mine.get(field, 0)}")
    return found


def read_explained(family: str) -> list[tuple[list[str], str]]:
    explained = []
    for line in (HERE / "streams" / f"{family}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            phases, *patterns = line.split()
            explained += [(phases.split(","), pattern) for pattern in patterns]
    return explained


def build_for_arm(folder: str) -> str:
    arm64.prepare()
    foreign = f"{folder}/scene"
    subprocess.check_call(["aarch64-linux-gnu-gcc", HERE / "scene.c", "-o", foreign,
                           f"-I{arm64.sysroot}/usr/include", f"-L{arm64.libraries}",
                           f"-Wl,-rpath-link,{arm64.libraries}", "-lEGL", "-lGLESv2"])
    return foreign


def main() -> int:
    family, scene = sys.argv[1:]
    reader = importlib.import_module(f"tests.drm.streams.{family}")
    explained = read_explained(family)
    uses: Counter[int] = Counter()
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        foreign = None if hasattr(reader, "NATIVE") else build_for_arm(folder)
        for model in reader.MODELS:
            device = f"virtual:{model}"
            native = [str(COMMAND), "exec", "--device", device]
            ours, mesas = (reader.parse(capture(model, program, folder)) for program in (
                [*native, "--", scene],
                arm64.on_device(COMMAND, device) + arm64.emulated([foreign]) if foreign
                else [*native, "--driver", "system", "--", scene]))
            found = differences(ours, mesas)
            print(f"{model}: {len(mesas) - 1} draws, {sum(map(len, mesas.values()))} words, "
                  f"{len(found)} fields that differ in some phase")
            for (phase, field), detail in sorted(found.items()):
                plain = field.replace("[", "(").replace("]", ")")
                matches = [index for index, (phases, pattern) in enumerate(explained)
                           if (phase in phases or phases == ["*"])
                           and fnmatch.fnmatchcase(plain, pattern)]
                uses.update(matches)
                if not matches:
                    faults.append(f"{model} {plain} {detail}")
    faults += [f"no difference is left for {entry}"
               for index, entry in enumerate(explained) if not uses[index]]
    print("\n".join(faults))
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
