"""One driver on one virtual GPU: how to run a program on it, and what is remembered of Mesa."""

import argparse
import hashlib
import json
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

from tools.arm import PRELOAD, arm64
from tools.bench.gpu.corpus import CACHE
from tools.bench.measure import BenchError
from tools.harness.weston import clean_environment

HELPERS = "tools/bench/gpu"
CLIENT, CLOCK = f"{HELPERS}/bench_gpu", f"{HELPERS}/libbench_clock.so"
COUNTER = f"{HELPERS}/libbench_counter.so"
LIBRARY = "egl/libEGL_drmshader.so.0"
MESA_VENDOR = "/usr/share/glvnd/egl_vendor.d/50_mesa.json"
MESA_RENDERERS = {"nv": "NV", "a": "FD", "mali": "Mali"}
VIRTUAL_NODE = "/dev/dri/renderD128"
PATIENCE_SECONDS, MOST_BYTES = 3600, 8 << 30


@dataclass
class Side:
    name: str
    model: str
    tools: Path  # the build whose simulator and helpers run
    build: Path | None  # of the driver; None is Debian's Mesa

    @property
    def is_arm(self) -> bool:
        """Whether Debian builds Mesa's driver only for ARM."""
        return not self.model.startswith("nv")

    def command(self, words: Sequence[str], timed: bool, counted: bool, clock: bool) -> list[str]:
        plugin = ["-plugin", str(self.tools / COUNTER)] * counted
        if self.is_arm and (timed or counted or not self.build):
            arm64.prepare([PRELOAD, CLIENT, CLOCK, *[LIBRARY] * bool(self.build)])
            program = str(arm64.build / CLIENT) if words[0] == CLIENT else words[0]
            return arm64.emulated([program, *words[1:]], not self.build,
                                  [arm64.build / CLOCK] * clock, plugin)
        program = str(self.tools / CLIENT) if words[0] == CLIENT else words[0]
        if not counted:
            return [program, *words[1:]]
        return ["env", "-u", "LD_PRELOAD", "qemu-x86_64", "-cpu", "Nehalem", *plugin, "-E",
                f"LD_PRELOAD={self.tools / PRELOAD}", program, *words[1:]]

    def run(self, words: Sequence[str], switches: Sequence[str],
            environment: dict[str, str] | None = None, timed: bool = False, counted: bool = False,
            clock: bool = False) -> str:
        """Returns all the output. What is timed or counted runs as Mesa must: on arm64, or not."""
        settings = (environment or clean_environment()) | {
            "DRMSHADER_VGPU": ",".join(["delay=0", *switches]),
            "DRMSHADER_DEVICE": VIRTUAL_NODE, "DRMSHADER_CACHE": "off",
            "MESA_SHADER_CACHE_DISABLE": "true", "MESA_GLES_VERSION_OVERRIDE": "2.0",
            # Mesa's driver thread only adds work, and does it at no certain time.
            "GALLIUM_THREAD": "0", "LD_PRELOAD": str(self.tools / CLOCK) * clock}
        for name in ("LIBGL_ALWAYS_SOFTWARE", "GALLIUM_DRIVER", "MESA_LOADER_DRIVER_OVERRIDE"):
            settings.pop(name, None)
        settings["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(
            self.build / "60_drmshader.json" if self.build else MESA_VENDOR)
        command = ["prlimit", f"--as={MOST_BYTES}"]
        command += arm64.on_device(self.tools / "drmshader", f"virtual:{self.model}")
        try:
            output = subprocess.run(
                command + self.command(words, timed, counted, clock), env=settings, text=True,
                errors="replace", stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS, check=False).stdout
        except subprocess.TimeoutExpired:
            raise BenchError(f"{words[0]} did not end on {self.name}") from None
        self.check_renderer(output)
        return output

    def check_renderer(self, output: str) -> None:
        wanted = "drmshader" if self.build else next(
            name for start, name in MESA_RENDERERS.items() if self.model.startswith(start))
        found = re.search(r"(?:^renderer|GL_RENDERER:) +(.*)", output, re.M)
        if not found or not found[1].startswith(wanted) or "CPU" in found[1].upper():
            raise BenchError(f"{self.name} does not run on {self.model}:\n{output[-1500:]}")

    def remembered(self, kind: str, keys: Sequence[str], fresh: bool,
                   measure: Callable[[list[str]], dict[str, Any]]) -> dict[str, Any]:
        """Measures what is not in the cache, which holds only Mesa's counts and never a time."""
        if self.build:
            return measure(list(keys))
        version = subprocess.check_output(["dpkg-query", "-W", "libgl1-mesa-dri"])
        path = CACHE / f"mesa-{hashlib.sha256(version).hexdigest()[:8]}-{self.model}-{kind}.json"
        known: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}
        if missing := [key for key in keys if fresh or key not in known]:
            known |= measure(missing)
            CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}")
            partial.write_text(json.dumps(known))
            partial.replace(path)
        return {key: known[key] for key in keys}


@dataclass
class Pair:
    options: argparse.Namespace
    ours: Side
    peer: Side

    def chosen(self, names: Sequence[str]) -> list[str]:
        return [name for name in names
                if any(text in name for text in self.options.filters or [""])]
