"""What each fuzzer starts from: the project's own tests, installed shaders, and an environment."""

import os
import random
import re
import struct
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIVIDER = b"\n---\n"
IR_PRELUDE = b"fragment\ninput 0 semantic=generic\noutput 0 semantic=color\n"
IR_STAGE = re.compile(rb"(vertex|fragment|geometry|compute)\b")
PASSTHROUGH = b"attribute vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }"
CAPTURED_MODELS = ["a320", "a420", "mali400", "mali450", "nv50", "nva5"]
# Where each language lists its words.
VOCABULARIES = {
    "glsl": ["compiler/glsl/token.h", "compiler/glsl/builtin.c", "compiler/glsl/preprocessor.c"],
    "tgsi": ["compiler/tgsi/opcodes.def", "compiler/tgsi/parse*.c"],
    "ir": ["compiler/ir/ops_*.def", "compiler/ir/syntax.c"],
    "script": ["tools/shader/script*.c", "tools/shader/source.c"],
}


def environment(fuzzer: str) -> dict[str, str]:
    return {
        "DRMSHADER_CACHE": "off",
        "DRMSHADER_THREADS": "1",
        "DRMSHADER_WATCHDOG": "1",
        # The sanitizers see the interpreter's every access, and none of compiled code's.
        "DRMSHADER_DEBUG": "interpret" if fuzzer == "calls" else "",
        "DRMSHADER_VGPU": "delay=0",
        # A request for too much must fail as it would without the sanitizer.
        "ASAN_OPTIONS": "allocator_may_return_null=1:max_allocation_size_mb=256:"
                        "quarantine_size_mb=32:malloc_context_size=8:verify_asan_link_order=0:"
                        "intercept_tls_get_addr=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }


def scripts(installed: bool) -> list[bytes]:
    paths = sorted(ROOT.glob("tests/**/*.shader_test"))
    if installed:
        paths += sorted(Path("/usr/lib").glob("*/piglit/tests/spec/glsl-es-1.00/**/*.shader_test"))
    return [path.read_bytes() for path in paths]


def stages(script: bytes, language: bytes) -> list[bytes]:
    return re.findall(rb"^\[\w+ " + language + rb"\]\n(.*?)(?=^\[\w[\w ]*\]$|\Z)", script,
                      re.M | re.S)


def literals(pattern: bytes) -> Iterator[bytes]:
    """The string literals in the C tests that match."""
    for path in sorted(ROOT.glob("tests/**/*.c")):
        for run in re.findall(rb'(?:"(?:[^"\\\n]|\\.)*"\s*)+', path.read_bytes()):
            text = b"".join(re.findall(rb'"((?:[^"\\\n]|\\.)*)"', run)).replace(b"\\n", b"\n")
            if re.search(pattern, text, re.S):
                yield text


def glsl(installed: bool) -> Iterator[bytes]:
    yield from filter(None, (DIVIDER.join(stages(text, b"shader")) for text in scripts(installed)))
    yield from literals(rb"void main\(")
    if installed:
        for path in sorted(Path("/usr/share/glmark2/shaders").glob("*")):
            yield b"precision mediump float;\n" + path.read_bytes()


def tgsi() -> Iterator[bytes]:
    yield from filter(None, (DIVIDER.join(stages(text, b"tgsi")) for text in scripts(False)))
    yield from literals(rb"\A(VERT|FRAG|GEOM|COMP)\s")
    header = (b"FRAG\nDCL IN[0], GENERIC[0], PERSPECTIVE\nDCL OUT[0], COLOR\nDCL TEMP[0..3]\n"
              b"DCL CONST[0..3]\nDCL ADDR[0]\nDCL SAMP[0]\n")
    for body in literals(rb"\A(?!VERT|FRAG|GEOM|COMP)[A-Z].*(OUT|TEMP)\["):
        yield header + body + b"\nEND\n"


def ir() -> Iterator[bytes]:
    texts = list(literals(rb"main \{"))
    for path in sorted(ROOT.glob("tests/passes/cases/*.ir")):
        texts += filter(bytes.strip, re.split(rb"^(?:===.*|---)\n", path.read_bytes(), flags=re.M))
    for text in texts:
        yield text if IR_STAGE.match(text) else IR_PRELUDE + text


def binaries() -> Iterator[bytes]:
    def string(text: bytes) -> bytes:
        return struct.pack("<I", len(text)) + text

    for script in scripts(False):
        if texts := stages(script, b"shader"):
            yield (b"drmsprog" + struct.pack("<I", 1)
                   + b"".join(map(string, [PASSTHROUGH, *texts][-2:]))
                   + struct.pack("<II", 1, 3) + string(b"piglit_vertex"))


def captures(command: Path) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "capture")
        for model in CAPTURED_MODELS:
            # The simulator's captures hold whole jobs, and the library's hold what changed.
            for name, variable, value in (("samplers", "DRMSHADER_VGPU", f"capture={capture}"),
                                          ("discard", "DRMSHADER_CAPTURE", str(capture))):
                capture.write_bytes(b"")
                subprocess.run([command, "run", "--device", f"virtual:{model}", "--size", "8x8",
                                ROOT / f"tests/shaders/{name}.shader_test"],
                               env=os.environ | {variable: value},
                               capture_output=True, check=False, timeout=300)
                # The first jobs have most of what there is to see. A build may lack the model.
                jobs = re.split(rb"(?<=\n)(?=job )", capture.read_bytes())
                if len(jobs) > 1:
                    yield b"".join(jobs[:3])


def calls() -> Iterator[bytes]:
    generator = random.Random(1)
    for _ in range(40):
        yield generator.randbytes(600)


def seeds(fuzzer: str, command: Path, installed: bool) -> list[bytes]:
    return list({
        "glsl": glsl(installed), "tgsi": tgsi(), "ir": ir(), "script": scripts(installed),
        "binary": binaries(), "capture": captures(command), "calls": calls(),
    }[fuzzer])


def dictionary(fuzzer: str, inputs: list[bytes]) -> list[bytes]:
    """Words for libFuzzer to insert: the language's own, and the seeds' commonest."""
    if fuzzer not in VOCABULARIES:
        return []
    words = {word for word, _ in Counter(re.findall(rb"[\w#.]{2,}", b" ".join(inputs)))
             .most_common(200)}
    words |= {b"2147483647", b"4294967295", b"-2147483648", b"65536", b"1e38", b"1e-45"}
    for path in (path for pattern in VOCABULARIES[fuzzer] for path in ROOT.glob(pattern)):
        for quoted in re.findall(rb'"([\w \[\]]+)"', path.read_bytes()):
            words.update(quoted.split())
        if path.suffix == ".def":
            words.update(re.findall(rb"^\w+\((\w+)", path.read_bytes(), re.M))
    return sorted(words)
