"""Compares our command streams with Mesa's, for the same GL calls on the same virtual Adreno.

Silicon depends on state that no simulator knows of. So at each draw, every field of every register
and descriptor must be as Mesa has it, and every command that Mesa sends must be sent, unless
mesa_differences.txt explains why not. A line there that explains nothing is an error too.
"""

import fnmatch
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tools.arm import arm64

HERE = Path(__file__).resolve().parent
COMMAND = Path(os.environ["DRMSHADER_BUILD"]) / "drmshader"
MODELS = ["a307", "a320", "a420"]
WORD = re.compile(r"(?:\w{8}  \w{4} | +)([A-Z]\w+(?:\[\d+\])?) = (0x\w{8})(.*)")
PACKET = re.compile(r"\w{8}  (CP_\w+)(.*)")

State = dict[str, str]


def fields(value: str, text: str) -> State:
    pairs = [word.partition("=") for word in text.split()]
    if not pairs:
        return {"VALUE": value} if int(value, 16) else {}
    return {name: setting or "1" for name, _, setting in pairs}


def name_draw(words: dict[str, State], packet: str, arguments: list[str]) -> str:
    """The phase, and what tells the draw from the others of that phase."""
    draw, mode = words["DRAW"], words.get("GRAS_SC_CONTROL", {})
    count = int(arguments[2], 16)
    if packet == "CP_DRAW_INDX_2" or not count:
        return "workaround " + packet
    if mode["RENDER_MODE"] == "RESOLVE":
        return f"resolve {words['RB_COPY_CONTROL'].get('GMEM_BASE') == '0x0'}"
    if "RASTER_MODE" in mode:
        return f"restore {words['RB_MRT_BASE[0]']['ADDRESS'] == '0x0'}"
    phase = "binning" if mode["RENDER_MODE"] == "TILING" else "rendering"
    return f"clear-{phase} 0" if count <= 4 else f"{phase} {draw['PRIM_TYPE']} {count}"


def parse(listing: str) -> dict[str, dict[str, State]]:
    """The state at the first draw of each name, and under `job`, the commands that were seen."""
    draws: dict[str, dict[str, State]] = {"job": {}}
    words: dict[str, State] = {}
    packet, arguments = "", [""]
    for line in listing.splitlines():
        if line.startswith("job "):
            words = {}
        elif match := PACKET.match(line):
            packet, arguments = match[1], match[2].split()
            draws["job"][packet] = {}
        elif match := WORD.match(line):
            name, value = match[1], fields(match[2], match[3])
            if name == "EVENT_WRITE":
                draws["job"][value["EVENT"]] = {}
            elif name.startswith("TEX_"):
                words.setdefault(name, value)
            elif not name.startswith("LOAD_STATE"):
                words[name] = value
            if name == "DRAW" and (packet == "CP_DRAW_INDX_2" or int(arguments[2], 16)):
                draws.setdefault(name_draw(words, packet, arguments), dict(words))
                words = {name: words[name] for name in words if not name.startswith("TEX_")}
    return draws


def capture(model: str, program: list[str], folder: str) -> dict[str, dict[str, State]]:
    path = Path(folder) / "capture"
    environment = os.environ | {"DRMSHADER_VGPU": f"capture={path}"}
    verdict = subprocess.check_output(program, env=environment, text=True, timeout=400)
    if verdict != "right\n":
        raise SystemExit(f"{program} on {model} drew a picture that is {verdict}")
    listing = subprocess.check_output([COMMAND, "decode", path], text=True)
    path.unlink()
    return parse(listing)


def differences(ours: dict[str, dict[str, State]],
                mesas: dict[str, dict[str, State]]) -> dict[tuple[str, str], str]:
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


def read_explained() -> list[tuple[list[str], str]]:
    explained = []
    for line in (HERE / "mesa_differences.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            phases, *patterns = line.split()
            explained += [(phases.split(","), pattern) for pattern in patterns]
    return explained


def main() -> int:
    arm64.prepare()
    explained = read_explained()
    uses: Counter[int] = Counter()
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        foreign = f"{folder}/scene"
        subprocess.check_call(["aarch64-linux-gnu-gcc", HERE / "scene.c", "-o", foreign,
                               f"-I{arm64.sysroot}/usr/include", f"-L{arm64.libraries}",
                               f"-Wl,-rpath-link,{arm64.libraries}", "-lEGL", "-lGLESv2"])
        for model in MODELS:
            device = f"virtual:{model}"
            ours = capture(model, [str(COMMAND), "exec", "--device", device, "--", sys.argv[1]],
                           folder)
            mesas = capture(model, arm64.on_device(COMMAND, device) + arm64.emulated([foreign]),
                            folder)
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
