"""Checks that freedreno's cffdump, an independent decoder, reads Adreno captures as we do.

usage: compare_cffdump.py DRMSHADER CFFDUMP CAPTURE...

cffdump is in no Debian package, so this is not a part of the tests. It compares the sequence of
commands, the fields that both decoders name alike, and the text of every instruction.
Older versions of cffdump lose the two words after a type 2 packet, and need `count = 1` there.
"""

import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

VALUES = Path(__file__).resolve().parents[2] / "drm/msm/values.def"
GPU_ADDRESS, STREAM_ADDRESS, CONTENTS, GPU_ID = 3, 6, 12, 13


def section(kind: int, data: bytes) -> bytes:
    return struct.pack("<II", kind, len(data)) + data


def convert(capture: Path) -> bytes:
    """Gives the capture in the format of the kernel's own dumps."""
    with capture.open("rb") as file:
        parts = [section(GPU_ID, struct.pack("<I", int(file.readline().split()[-1][1:])))]
        while line := file.readline():
            _, count, length = (int(word, 16) for word in line.split()[1:])
            streams = file.read(length + 1)[:-1]
            for _ in range(count):
                address, size, *_, length = (int(word, 16) for word in file.readline().split()[1:])
                parts += [section(GPU_ADDRESS, struct.pack("<II", address, size)),
                          section(CONTENTS, file.read(length + 1)[:-1].ljust(size, b"\0"))]
            parts += [section(STREAM_ADDRESS, streams[at:at + 8])
                      for at in range(0, len(streams), 8)]
    return b"".join(parts)


def instruction_tokens(text: str) -> list[str]:
    """Leaves out how numbers are written, and the order of the flags in front."""
    flags = re.findall(r"\((?:s[sy]|jp|sat|ul|ei|rpt\d|nop\d)\)", text)
    for flag in flags:
        text = text.replace(flag, "")
    text = re.sub(r"^\s*mova ", "mov.s16s16 ", text.split(";")[0])
    text = re.sub(r"(?<=[ ,)])h?\(?(-?(?:0x[\da-f]+|[\d.]+(?:e[-+]\d+)?))\)?(?=,|\s*$)",
                  lambda m: f"{(int(m[1], 16) if 'x' in m[1] else float(m[1])):.5f}", text)
    return sorted(flags) + re.findall(r"[^\s,]+", text)


def our_fields(listing: str) -> list[tuple[str, dict[str, str]]]:
    return [(name, {field: value or "1" for field, value in re.findall(r" (\w+)=?(\S*)", rest)})
            for name, rest in re.findall(r"^\w{8}  \w{4} (\S+) = 0x\w+(.*)", listing, re.M)]


def their_fields(listing: str) -> list[dict[str, str]]:
    packets = re.split(r"^(?=t\d\s)", listing, flags=re.M)
    return [{field: value or "1" for field, value in re.findall(r"([A-Z]\w*)(?: = (\S+))?", rest)}
            for packet in packets if packet.startswith("t0")
            for rest in re.findall(r"^\t+[\w\[\].<>+]+: (.*)", packet, re.M)]


def number(text: str) -> float | None:
    try:
        return int(text, 16) if text.startswith("0x") else float(text)
    except ValueError:
        return None


def same_value(ours: str, theirs: str) -> bool | None:
    """None if one is a name and the other a number."""
    first, second = number(ours), number(theirs)
    if first is not None and second is not None:
        return abs(first - second) < 1e-3
    if first is not None or second is not None:
        return None
    return set(re.findall(r"[A-Za-z]+|\d+", ours)) <= set(re.findall(r"[A-Za-z]+|\d+", theirs))


def compare(ours: str, theirs: str, counts: Counter[str], differences: set[str]) -> None:
    opcodes = dict(re.findall(r"VALUE\(CP, (\w+), 0x(\w+)\)", VALUES.read_text(encoding="utf-8")))
    commands = [opcodes[name] for name in re.findall(r"^\w{8}  CP_(\w+)", ours, re.M)]
    if commands != re.findall(r"opcode: \S+ \((\w+)\)", theirs):
        differences.add("the sequences of commands differ")
    counts["commands"] += len(commands)

    writes, their_writes = our_fields(ours), their_fields(theirs)
    if len(writes) != len(their_writes):
        differences.add(f"we read {len(writes)} register writes, and cffdump {len(their_writes)}")
    for (name, fields), others in zip(writes, their_writes):
        for field in fields.keys() & others.keys():
            same = same_value(fields[field], others[field])
            counts["fields"] += same is not None
            if same is False:
                differences.add(f"{name}.{field}: {fields[field]} or {others[field]}")

    texts = {high + low: text
             for high, low, text in re.findall(r"\[(\w{8})x_(\w{8})x\] (.*)", theirs)}
    for word, text in set(re.findall(r"^ +\d+  (\w{16})  (.*)", ours, re.M)):
        counts["instructions"] += word in texts
        if word in texts and instruction_tokens(text) != instruction_tokens(texts[word]):
            differences.add(f"{word}: `{text}` or `{texts[word]}`")


def main() -> int:
    if len(sys.argv) < 4:
        print(__doc__, file=sys.stderr)
        return 2
    counts: Counter[str] = Counter()
    differences: set[str] = set()
    for capture in sys.argv[3:]:
        with tempfile.NamedTemporaryFile(suffix=".rd") as dump:
            dump.write(convert(Path(capture)))
            dump.flush()
            compare(subprocess.check_output([sys.argv[1], "decode", capture], text=True),
                    subprocess.check_output([sys.argv[2], dump.name], text=True, errors="replace"),
                    counts, differences)
    print(*sorted(differences), f"{len(differences)} differences in {dict(counts)}", sep="\n")
    return int(bool(differences) or not all(counts.values()))


if __name__ == "__main__":
    sys.exit(main())
