"""Reads a listing of Mali jobs, for test_mesa_streams.py.

A draw has the commands since the one before it, their order, its arrays, and the render state and
texture that the next job finds at its address. A frame has the records of both its jobs.
"""

import re

MODELS = ["mali400", "mali450"]
RECORD = re.compile(r"(?:(\w{8}) +)?([A-Z][A-Z_0-9]+)((?: [A-Z]\w*=\S+)*)$")
OF_THE_FRAME = {"GP_FRAME", "PP_FRAME", "WRITE_BACK", "DLBU", "PLBU_BLOCKS", "PLBU_TILES",
                "PLBU_BLOCK_STRIDE", "PLBU_LISTS", "PLBU_END"}

State = dict[str, str]
Record = tuple[int, str, State]


def split(records: list[Record], prefix: str) -> list[dict[str, State]]:
    """One stream's draws. What follows a draw of arrays and ends it belongs to that draw."""
    draws: list[dict[str, State]] = []
    words: dict[str, State] = {}
    order: list[str] = []
    table, index = "", 0
    last = {"VS_": ("VS_SIGNAL", "VS_END_ARRAYS"), "PLBU_": ("PLBU_WAIT", "PLBU_DRAW")}[prefix]
    for _, name, fields in records:
        if name == "ARRAY" and prefix == "VS_":
            words[array_name(table, index, fields, words)] = fields
            index += 1
        elif name.startswith(prefix) and name not in OF_THE_FRAME:
            words[name], table, index = fields, name, 0
            order.append(name)
            drawn = words.get(prefix + "DRAW")
            if name in last and drawn is not None and (name != "PLBU_DRAW" or "INDEXED" in drawn):
                draws.append(words | {prefix + "ORDER": {"COMMANDS": ",".join(order)}})
                words, order = {}, []
    return draws


def array_name(table: str, index: int, fields: State, words: dict[str, State]) -> str:
    """Each compiler numbers the outputs in its own way, so they are known by their use."""
    if table == "VS_ATTRIBUTES":
        return f"ATTRIBUTE[{index}]"
    if fields["TYPE"] == "SNORM8":
        return "POINT_SIZE" if "LAST_COMPONENT" in fields else "POSITION"
    return f"VARYING[{sum(name.startswith('VARYING') for name in words)}]"


def read_frame(records: list[Record], number: int) -> dict[str, dict[str, State]]:
    frame: dict[str, State] = {}
    states: dict[int, dict[str, State]] = {}
    state: dict[str, State] = {}
    for address, name, fields in records:
        if name in OF_THE_FRAME:
            frame[f"{name}[{fields['SOURCE']}]" if name == "WRITE_BACK" else name] = fields
        elif name == "STATE":
            state = states[address] = {name: fields}
        elif name == "TEXTURE":
            state[name] = fields
    draws = {f"frame {number}": frame}
    shaded = split(records, "VS_")
    for words in split(records, "PLBU_"):
        draw = words["PLBU_DRAW"]
        words |= states[int(words["PLBU_STATE"]["ADDRESS"], 16)]
        if draw["MODE"] == "RECTANGLES":
            draws[f"reload {words['TEXTURE']['FORMAT']}"] = words
        else:
            draws[f"draw {draw['MODE']} {draw['COUNT']}"] = words | shaded.pop(0)
    return draws


def parse(listing: str) -> dict[str, dict[str, State]]:
    frames: list[list[Record]] = []
    for match in filter(None, map(RECORD.match, listing.splitlines())):
        if match[2] == "GP_FRAME":
            frames.append([])
        fields = {word.partition("=")[0]: word.partition("=")[2] for word in match[3].split()}
        frames[-1].append((int(match[1] or "0", 16), match[2], fields))
    draws: dict[str, dict[str, State]] = {"job": {}}
    for number, records in enumerate(frames):
        draws |= read_frame(records, number)
    return draws
