"""Reads a listing of Tesla command streams, for test_mesa_streams.py."""

import re

from tests.drm.streams.adreno import State, fields

MODELS = ["nv50", "nva0", "nva5"]
NATIVE = True
WORD = re.compile(r" +([0-9A-Z]\w+(?:\[\d+\])?) = (0x\w+)(.*)")
DESCRIPTORS = ("TIC_", "TSC_")


def parse(listing: str) -> dict[str, dict[str, State]]:
    """The 3D engine's state at each draw and clear. Under `job` is every method that was sent."""
    draws: dict[str, dict[str, State]] = {"job": {}}
    words: dict[str, State] = {}
    count, name = 0, ""
    for match in filter(None, map(WORD.match, listing.splitlines())):
        method, value = match[1], fields(match[2], match[3])
        if method.startswith(DESCRIPTORS):
            draws[name][method] = value
            continue
        draws["job"][method.partition("[")[0]] = {}
        if method.startswith("3D_"):
            words[method] = value
        if method == "3D_VERTEX_COUNT":
            count = int(match[2], 16)
        elif method == "3D_ELEMENT_U16_SETUP" and value:
            count = int(value["COUNT"])
        elif method in ("3D_END", "3D_CLEAR_BUFFERS"):
            name = f"draw {count}" if method == "3D_END" else "clear"
            draws[name] = dict(words)
    return draws
