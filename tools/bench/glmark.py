"""glmark2's default scenes."""

import os
import re
import select
from contextlib import ExitStack
from typing import Iterator

from tools.bench.measure import BenchError, Case, Driver, Run, Setup, compare, run_program
from tools.harness.weston import Weston, running

# What glmark2 2023.01 runs when it is given no benchmark.
SCENES = [
    "build:use-vbo=false",
    "build:use-vbo=true",
    *(f"texture:texture-filter={name}" for name in ("nearest", "linear", "mipmap")),
    *(f"shading:shading={name}" for name in ("gouraud", "blinn-phong-inf", "phong", "cel")),
    *(f"bump:bump-render={name}" for name in ("high-poly", "normals", "height")),
    "effect2d:kernel=0,1,0;1,-4,1;0,1,0;",
    "effect2d:kernel=1,1,1,1,1;1,1,1,1,1;1,1,1,1,1;",
    "pulsar:quads=5:texture=false:light=false",
    "desktop:windows=4:effect=blur:blur-radius=5:passes=1:separable=true",
    "desktop:windows=4:effect=shadow",
    *(f"buffer:update-method={method}:interleave={interleave}:update-fraction=0.5"
      ":update-dispersion=0.9:columns=200"
      for method, interleave in (("map", "false"), ("subdata", "false"), ("map", "true"))),
    "ideas:speed=duration",
    "jellyfish",
    "terrain",
    "shadow",
    "refract",
    *(f"conditionals:vertex-steps={vertex}:fragment-steps={fragment}"
      for vertex, fragment in ((0, 0), (0, 5), (5, 0))),
    *(f"function:fragment-complexity={name}:fragment-steps=5" for name in ("low", "medium")),
    *(f"loop:{option}:vertex-steps=5:fragment-steps=5"
      for option in ("fragment-loop=false", "fragment-uniform=false", "fragment-uniform=true")),
]


def start_xvfb(stack: ExitStack) -> str:
    reader, writer = os.pipe()
    with open(reader, "rb") as answer, open(writer, "wb"):
        command = ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-screen", "0",
                   "1024x768x24"]
        stack.enter_context(running(command, pass_fds=[writer]))
        if not select.select([answer], [], [], 60)[0]:
            raise BenchError("Xvfb did not start")
        return ":" + answer.readline().decode().strip()


def run_scene(scene: str, driver: Driver, setup: Setup, displays: dict[str, str]) -> Run:
    options = setup.options
    # A Mesa from a folder of its own may have neither Wayland nor OpenGL ES.
    command = ["glmark2" if driver.prefix else "glmark2-es2-wayland", "--size", options.size,
               "--results", "fps:cpu", *(["--off-screen"] if options.off_screen else [])]
    # The first run of the scene compiles its shaders, and the second is timed.
    for seconds in (0.1, options.duration):
        command += ["--benchmark", f"{scene}:duration={seconds}"]
    output = run_program(command, driver.environment() | displays, options.duration)
    renderer = re.search(r"GL_RENDERER:\s*(.*)", output)
    version = re.search(r"GL_VERSION:\s*(.*)", output)
    times = re.findall(r"FrameTime: ([\d.]+) ms \(User: ([\d.]+) ms, System: ([\d.]+) ms", output)
    if not renderer or not version or len(times) != 2 or "Error:" in output:
        raise BenchError(f"the scene did not run on {driver.name}:\n{output.strip()}")
    wall, user, system = map(float, times[1])
    return driver.checked(Run(f"{renderer[1]}; {version[1]}", wall, user + system))


def measure(setup: Setup) -> Iterator[Case]:
    names = setup.chosen(SCENES)
    if not names:
        return
    width, height = map(int, setup.options.size.split("x"))
    with ExitStack() as stack:
        weston = stack.enter_context(
            Weston(setup.options.compositor, max(width, 1024), max(height, 768)))
        displays = {name: weston.environment()[name]
                    for name in ("XDG_RUNTIME_DIR", "WAYLAND_DISPLAY")}
        if setup.peer.prefix:
            displays["DISPLAY"] = start_xvfb(stack)
        for name in names:
            yield compare(name, setup, lambda driver: run_scene(name, driver, setup, displays))
