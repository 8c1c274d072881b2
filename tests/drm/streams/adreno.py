"""Reads a listing of Adreno command streams, for test_mesa_streams.py."""

import re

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
