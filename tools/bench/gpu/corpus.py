"""The corpus: the programs that Debian's applications link, as Mesa captures them.

It is captured once, into the cache folder. A third is kept aside, by a hash of each text.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator

from tools.bench.glmark import SCENES
from tools.bench.measure import BenchError
from tools.harness.weston import Weston, running

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drmshader" / "bench"
SDL_TESTS = "/usr/libexec/installed-tests/SDL2"
SMALLEST_CORPUS = 200
QUIET_SECONDS, PATIENCE_SECONDS = 3, 120
TUNING, ASIDE = "tuning", "aside"

MORE_SCENES = [
    "shading:shading=phong:num-lights=3", "bump:bump-render=normals-tangent",
    "pulsar:texture=true:light=true", "texture:texgen=true",
    "desktop:effect=blur:blur-radius=2:separable=false", "function:vertex-complexity=medium",
    "loop:vertex-steps=5:vertex-uniform=false"]
PIXEL_FORMATS = ["yuv420p", "nv12", "yuva420p", "rgb24", "gray", "gbrp"]
MPV_OPTIONS = [
    "--gamma=20", "--dither-depth=6 --dither=ordered",
    "--target-prim=bt.2020 --target-trc=srgb", "--target-trc=pq", "--target-trc=hlg",
    "--vf=format=gamma=pq:primaries=bt.2020 --tone-mapping=hable",
    "--vf=format=gamma=hlg:primaries=bt.2020 --tone-mapping=mobius",
    "--vf=format=yuva420p --alpha=blend-tiles", "--osd-level=3"]
GSTREAMER_FILTERS = [
    *(f"gleffects_{name}" for name in (
        "mirror", "squeeze", "stretch", "tunnel", "fisheye", "twirl", "bulge", "square", "heat",
        "sepia", "xpro", "lumaxpro", "xray", "sin", "glow", "sobel", "blur", "laplacian")),
    "glcolorbalance hue=0.5", "glalpha method=green", "gldeinterlace", "glfiltercube"]


@dataclass(frozen=True)
class Program:
    path: Path  # APPLICATION-HASH.shader_test

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def part(self) -> str:
        return ASIDE if int(self.name.rsplit("-", 1)[1], 16) % 3 == 0 else TUNING


@dataclass
class Application:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    ends: bool = True  # otherwise it is ended once it links nothing more


def applications() -> Iterator[Application]:
    yield Application("glmark2", ["glmark2-es2-wayland", "--size", "64x64", *(
        f"--benchmark={scene}:nframes=1" for scene in SCENES + MORE_SCENES)])
    gtk = {"GDK_BACKEND": "wayland", "GSK_RENDERER": "gl", "GDK_DEBUG": "gl-gles",
           "GTK_A11Y": "none", "GSETTINGS_BACKEND": "memory",
           "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    for demo in ("gltransitions", "gears"):
        yield Application("gtk", ["gtk4-demo", f"--run={demo}"], gtk, ends=False)
    for scene in (HERE / "effects.qml", HERE.parents[1] / "clients/scene.qml"):
        yield Application("qt", ["/usr/lib/qt5/bin/qmlscene", str(scene)],
                          {"QT_QPA_PLATFORM": "wayland", "QT_DISABLE_SHADER_DISK_CACHE": "1"},
                          ends=False)
    for options in [f"--vf=format={name}" for name in PIXEL_FORMATS] + MPV_OPTIONS:
        yield Application("mpv", [
            "mpv", "--no-config", "--vo=gpu", "--gpu-context=wayland", "--opengl-es=yes",
            "--gpu-sw", "--no-audio", "--osc=no", "--load-scripts=no", "--frames=2",
            "--geometry=96x96", *options.split(), "av://lavfi:testsrc2=size=64x64"])
    gstreamer = {"GST_GL_API": "gles2", "GST_GL_WINDOW": "wayland", "GST_GL_PLATFORM": "egl"}
    # Planar output is left out: it needs several render targets, which ES 2.0 does not have.
    for before, after in [("RGBA", "RGBA"), ("I420", "RGBA"), ("NV12", "RGBA"), ("YUY2", "YUY2")]:
        filters = GSTREAMER_FILTERS if before == "RGBA" else []
        stages = ["videotestsrc num-buffers=2", f"video/x-raw,format={before},width=64,height=64",
                  "glupload", "glcolorconvert", "video/x-raw(memory:GLMemory),format=RGBA",
                  *filters, "glcolorconvert", f"video/x-raw(memory:GLMemory),format={after}",
                  "fakesink"]
        yield Application("gstreamer", ["gst-launch-1.0", *" ! ".join(stages).split()], gstreamer)
    sdl = {"SDL_VIDEODRIVER": "wayland", "SDL_RENDER_DRIVER": "opengles2"}
    for words in ("testsprite2", "testgles2", "testrendertarget", "testoverlay2",
                  "testyuv --nv12 testyuv.bmp", "testyuv --yv12 testyuv.bmp"):
        yield Application("sdl", f"{SDL_TESTS}/{words}".split(), sdl, ends=False)
    for words in ("weston-simple-egl", "es2gears_wayland", "weston-subsurfaces",
                  "weston --backend=wayland-backend.so --socket=wayland-nested"):
        yield Application("weston", words.split(), ends=False)


def capture_one(application: Application, weston: Weston) -> Iterator[bytes]:
    with tempfile.TemporaryDirectory() as name:
        environment = weston.environment() | application.environment | {
            "HOME": str(weston.folder), "XDG_CACHE_HOME": str(weston.folder),
            "MESA_SHADER_CAPTURE_PATH": name, "MESA_GLES_VERSION_OVERRIDE": "2.0",
            "MESA_SHADER_CACHE_DISABLE": "true", "LIBGL_ALWAYS_SOFTWARE": "1",
            # Only the text is wanted, so llvmpipe need not optimise or draw.
            "GALLIVM_PERF": "nopt", "LP_NO_RAST": "1"}
        environment.pop("__EGL_VENDOR_LIBRARY_FILENAMES", None)
        with running(application.command, env=environment, stdout=subprocess.DEVNULL,
                     stderr=subprocess.DEVNULL, cwd=SDL_TESTS) as process:
            count, changed = 0, time.monotonic()
            while process.poll() is None and time.monotonic() - changed < (
                    QUIET_SECONDS if count and not application.ends else PATIENCE_SECONDS):
                time.sleep(0.1)
                if count != (count := len(os.listdir(name))):
                    changed = time.monotonic()
        texts = [path.read_bytes() for path in sorted(Path(name).iterdir())]
    if not texts:
        print(f"bench: nothing was captured from {' '.join(application.command)}", file=sys.stderr)
    return (text for text in texts if b"GLSL ES >= 1.00" in text
            and b"[vertex shader]" in text and b"[fragment shader]" in text)


def capture(folder: Path) -> None:
    print(f"bench: capturing the corpus into {folder}", file=sys.stderr)
    partial = folder.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    seen = set()
    # SDL needs a seat.
    with Weston("pixman", seat=True) as weston:
        for application in applications():
            for text in capture_one(application, weston):
                digest = hashlib.sha256(text).hexdigest()[:8]
                if digest not in seen:
                    (partial / f"{application.name}-{digest}.shader_test").write_bytes(text)
                seen.add(digest)
    if len(seen) < SMALLEST_CORPUS:
        raise BenchError(f"only {len(seen)} programs were captured, in {partial}")
    partial.rename(folder)


def load(folder: Path) -> list[Program]:
    if not folder.exists():
        capture(folder)
    return [Program(path) for path in sorted(folder.glob("*-*.shader_test"))]
