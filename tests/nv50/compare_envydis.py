"""Checks that envytools' envydis, an independent disassembler, reads our code as we do.

usage: compare_envydis.py ENVYDIS < LISTINGS

The listings are those of `drmshader compile --dump asm`, or of this folder's tests with
HARNESS_LISTING set. Each distinct instruction is put into envydis's words from our text alone, and
compared with what envydis makes of its bits. envydis is in no Debian package, so this is not a part
of the tests.
"""

import re
import subprocess
import sys
from collections import defaultdict

COMPARES = "never l e le g lg ge lge u lu eu leu gu lgu geu always".split()
CONDITIONS = dict(zip("never lt eq le gt ne ge num nan ltu equ leu gtu neu geu".split(), COMPARES))
ROUNDINGS = ["rn", "rm", "rp", "rz"]
MEMORY_TYPES = "u8 s8 u16 s16 b64 b128 b32 s32".split()
ATOMICS = "add exch cas - inc dec max min - - and or xor".split()
LOOKUPS = {"tex": "texauto", "tex.bias": "texbias", "tex.lod": "texlod", "tex.fetch": "texfetch",
           "tex.gather": "texgather", "tex.query": "texquerylod", "tex.prep": "texprep",
           "tex.size": "texsize"}
FLOATS = {"fadd": "add", "fmul": "mul", "fmax": "max", "fmin": "min", "rsq": "rsqrt", "rcp": "rcp",
          "lg2": "lg2", "presin": "presin", "sin": "sin", "cos": "cos", "preex2": "preex2",
          "ex2": "ex2"}
RENAMED = {"nop": "never nop", "breakat": "breakaddr", "bar": "bar inc wait 0x0 all"}
# These say nothing that the operands or the absence of another word do not.
SILENT = {"rn", "b32", "all", "long"}


class Instruction:
    """Our text, taken apart. Each modifier must be used up by the translation."""

    def __init__(self, stage: str, text: str) -> None:
        match = re.fullmatch(
            r"(?:\((\w+) f(\d)\) )?(\S+)(.*?)(?: -> f(\d))?((?: [A-Z_]+(?:=\d+)?)*)", text)
        assert match, text
        self.stage, self.opcode = stage, match[3]
        self.predicate = ("" if not match[1] else "never" if match[1] == "never"
                          else f"{CONDITIONS[match[1]]} $c{match[2]}")
        self.flags = f"$c{match[5]}" if match[5] else ""
        self.raw = match[4].strip().split(", ") if match[4] else []
        self.parts = {name: int(value or 1)
                      for name, _, value in (word.partition("=") for word in match[6].split())}

    def take(self, part: str) -> int:
        return self.parts.pop(part, 0)

    def word(self, part: str, word: str) -> str:
        return word if self.take(part) else ""

    def operand(self, index: int, space: str = "", unit: int = 4) -> str:
        text = self.raw[index]
        if text == "none":
            return "#"
        if re.fullmatch(r"[ra]\d+[lh]?", text):
            return "$" + text
        if re.fullmatch(r"\d+|0x\w+", text):
            return hex(int(text, 0))
        if match := re.fullmatch(r"(g\d+)\[(r\d+)\]", text):
            return f"{match[1]}[${match[2]}]"
        match = re.fullmatch(r"(in|out|vertex|c\d+|)\[?(?:(a\d) \+ )?(\d+)\]?([lh]?)", text)
        assert match, text
        space = {"in": "a", "out": "o", "vertex": "p", "": space}.get(match[1], match[1])
        byte, kind = int(match[3]) * unit + 2 * (match[4] == "h"), ""
        if space == "a" and self.stage == "compute":
            kind, size = {1: ("u16 ", 2), 3: ("b32 ", 4)}[int(match[3]) // 32]
            space, byte = "s", int(match[3]) % 32 * size
        terms = [f"${match[2]}"] if match[2] else []
        terms += [hex(byte)] if byte or not terms else []
        return f"{kind}{space}[{'+'.join(terms)}]"

    def source(self, index: int, letter: str, negation: str = "neg") -> str:
        return " ".join([self.word("NEGATE_" + letter, negation),
                         self.word("ABSOLUTE_" + letter, "abs"), self.operand(index)])

    def result(self) -> str:
        return f"{self.flags} {self.operand(0)}"


def lookup(code: Instruction) -> str:
    first, mask = int(code.raw[0][1:]), code.take("MASK")
    results = ":".join(f"$r{first + bin(mask % (1 << i)).count('1')}" if mask >> i & 1 else "#"
                       for i in range(4))
    arguments = ":".join(f"$r{first + i}" for i in range(code.take("LAST_ARGUMENT") + 1))
    cube, packed = code.word("CUBE", "cube"), code.take("TEXEL_OFFSETS")
    offsets = " ".join(hex(((packed >> shift & 15) ^ 8) - 8) for shift in (8, 4, 0))
    if cube or code.opcode in ("tex.size", "tex.query"):
        offsets = ""
    return (f"{LOOKUPS[code.opcode]} {cube} {results} $t{code.take('TEXTURE')} "
            f"$s{code.take('SAMPLER')} {arguments} {offsets}")


def conversion(code: Instruction) -> str:
    kind, signed, rounding = code.take("TYPE"), code.take("SIGNED"), ROUNDINGS[code.take("ROUND")]
    letters = ["f" if code.opcode[0] == "f" else "us"[kind >> 2],
               "f" if code.opcode[2] == "f" else "us"[signed]]
    if code.take("FUNCTION") or code.opcode == "f2i":
        rounding += "i"
    modifiers = f"{code.word('NEGATE_A', 'neg')} {code.word('ABSOLUTE_A', 'abs')}"
    return (f"cvt {modifiers} {code.word('SATURATE', 'sat')} {rounding} "
            f"{letters[1]}{16 if code.raw[0][-1] in 'lh' else 32} {code.result()} "
            f"{letters[0]}{32 if kind & 1 else 16} {code.operand(1)}")


def memory(code: Instruction) -> str:
    operation, _, space = code.opcode.partition(".")
    loads = operation == "ld"
    if space in ("const", "input"):
        return f"ld {code.result()} {code.operand(1, 'a')}"
    if space == "shared":
        assert code.take("TYPE") == (3 if loads else 2)
        lock = code.word("LOCK", "lock" if loads else "unlock")
        if loads:
            return f"ld {lock} {code.flags or '$c0'} {code.operand(0)} {code.operand(1, 's')}"
        return f"st {lock} {code.operand(0, 's')} {code.operand(1)}"
    kind = MEMORY_TYPES[code.take("TYPE")]
    if operation == "atom":
        name = ATOMICS[code.take("FUNCTION")]
        kind = "u32" if kind == "b32" and name in ("add", "inc", "dec", "min", "max") else kind
        sources = " ".join(code.operand(i) for i in range(4 if name == "cas" else 3))
        return f"{'' if name in ('exch', 'cas') else 'ld'} {name} {kind} {sources}"
    operands = [code.operand(i, "l", 1) for i in range(2)]
    operands[not loads] += {"b64": "d", "b128": "q"}.get(kind, "")
    return f"{operation} {kind} {' '.join(operands)}"


def integers(code: Instruction) -> str:
    sign = "us"[code.take("SIGNED") != 0]
    if code.opcode == "logic":
        name = ["and", "or", "xor", "mov2"][code.take("FUNCTION")]
        return f"{name} {code.result()} {code.source(1, 'A', 'not')} {code.source(2, 'B', 'not')}"
    a, b = code.operand(1), code.operand(2)
    if code.opcode == "add":
        name = ["add", "subr", "sub"][code.take("NEGATE_A") + 2 * code.take("NEGATE_B")]
        return f"{name} {code.result()} {a} {b}"
    if code.opcode == "mul16":
        return f"mul {code.result()} {sign}16 {a} {sign}16 {b}"
    if code.opcode == "mad16":
        return f"add {code.result()} mul {sign}16 {a} {b} {code.operand(3)}"
    if code.opcode == "set":
        return f"set {code.result()} {COMPARES[code.take('COMPARE')]} {sign}32 {a} {b}"
    return f"{code.opcode} {'' if code.opcode == 'shl' else sign + '32'} {code.result()} {a} {b}"


def floats(code: Instruction) -> str:
    saturate = code.word("SATURATE", "sat")
    if code.opcode == "fmad":
        return (f"add {saturate} f32 {code.result()} {code.word('NEGATE_A', 'neg')} mul "
                f"{code.operand(1)} {code.operand(2)} {code.source(3, 'B')}")
    sources = " ".join(code.source(i, " AB"[i]) for i in range(1, len(code.raw)))
    if code.opcode == "fset":
        return f"set {code.result()} {COMPARES[code.take('COMPARE')]} f32 {sources}"
    if code.opcode == "quadop":
        packed = code.take("FUNCTION")
        names = " ".join(["add", "subr", "sub", "mov2"][packed >> i & 3] for i in (6, 4, 2, 0))
        partner = ["l0", "l1", "l2", "l3", "dx", "dy"][code.take("PARTNER")]
        return f"quadop f32 {names} {code.result()} {partner} {sources}"
    size = f"f32 {saturate}" if code.opcode == "ex2" else f"{saturate} f32"
    return f"{FLOATS[code.opcode]} {size} {code.result()} {sources}"


def body(code: Instruction) -> str:
    opcode = code.opcode
    if opcode in LOOKUPS:
        return lookup(code)
    if re.fullmatch("[if]2[if]", opcode):
        return conversion(code)
    if opcode[:3] in ("ld.", "st.") or opcode == "atom":
        return memory(code)
    if opcode in ("add", "mul16", "mad16", "set", "min", "max", "shl", "shr", "logic"):
        return integers(code)
    if opcode in FLOATS or opcode in ("fmad", "fset", "quadop"):
        return floats(code)
    if opcode == "interp":
        return " ".join(["interp", code.result(), code.word("CENTROID", "cent"),
                         code.word("FLAT", "flat"), code.operand(1, "v"),
                         code.operand(2) if code.take("PERSPECTIVE") else ""])
    if opcode == "add.addr":
        base, _, offset = code.raw[1][1:-1].rpartition(" + ")
        return f"add {code.operand(0)} {'$' + base if base else '0x0'} {hex(int(offset))}"
    lanes = code.take("LANES")
    name = {"to.addr": "shl", **RENAMED}.get(opcode, opcode)
    return (f"{f'l{lanes.bit_length() - 1}' if lanes else ''} {name} "
            + " ".join(code.operand(i) for i in range(len(code.raw))))


def translate(stage: str, text: str) -> str:
    code = Instruction(stage, text)
    words = f"{code.word('EXIT', 'exit')} {code.word('JOIN', 'join')} {code.predicate} {body(code)}"
    return words + "".join(f" unused:{part}" for part in code.parts)


def normal(text: str) -> list[str]:
    words = [word for word in re.sub(r"[()]", " ", text).split() if word not in SILENT]
    # Either factor can carry a product's sign.
    if "mul" in words and "add" not in words and "neg" in words:
        words = [word for word in words if word != "neg"] + ["neg"] * (words.count("neg") % 2)
    return words


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    stages: dict[str, dict[str, str]] = defaultdict(dict)
    stage = ""
    for line in sys.stdin:
        if match := re.match(r"# .*: (vertex|fragment|geometry|compute)$", line):
            stage = match[1]
        elif match := re.match(r"[0-9a-f]{5}: (.{17})  (.*)", line):
            stages[stage][match[1]] = match[2]
    differences = 0
    for stage, texts in stages.items():
        output = subprocess.run([sys.argv[1], "-m", "g80", "-V", "gt215", "-O", stage[0] + "p",
                                 "-w", "-n", "-q"], input="\n".join(texts), text=True, check=True,
                                capture_output=True).stdout
        theirs = [line for line in output.splitlines() if line.strip() and not line.endswith(":")]
        for (words, text), other in zip(texts.items(), theirs, strict=True):
            if normal(translate(stage, text)) != normal(other):
                differences += 1
                print(f"{words}  {text}  is", *translate(stage, text).split(), " not ", other)
        print(f"{stage}: {len(texts)} distinct instructions")
    print(f"{differences} differences")
    return 1 if differences or not stages else 0


if __name__ == "__main__":
    sys.exit(main())
