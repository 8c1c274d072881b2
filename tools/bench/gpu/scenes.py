"""What the simulator executes and moves for one frame of each of glmark2's scenes.

A scene runs for two frames, on a clock that does not depend on the driver. The second is counted,
since the first comes with the scene's setup.
"""

import json
import re
import statistics
import tempfile
import zlib
from collections import Counter
from typing import Any

from tools.bench.glmark import SCENES
from tools.bench.gpu.side import Pair, Side
from tools.bench.measure import BenchError
from tools.harness.weston import Weston

TRAFFIC = ("bytes_read", "bytes_written")


def compositor(side: Side) -> Weston:
    """Clients need one with a GPU. It gets another, which draws nothing and is not counted."""
    return Weston("gl", prefix=["env", "DRMSHADER_VGPU=idle,delay=0", str(side.tools / "drmshader"),
                                "exec", "--device", "virtual:a420", "--"])


def run(side: Side, scenes: list[str], size: str) -> dict[str, Any]:
    words = [f"--benchmark={scene}:nframes=2" for scene in scenes]
    with compositor(side) as weston, tempfile.NamedTemporaryFile("r") as file:
        output = side.run(["glmark2-es2-wayland", "--size", size, *words],
                          [f"counters={file.name}", "trace"], weston.environment(), clock=True)
        jobs = {job["job"]: job for job in map(json.loads, file)}
    logs = re.split(r"FPS: .*|Unsupported|Set up failed", output)[:-1]
    if len(logs) != len(scenes) or re.search("vgpu: (violation|hang)", output):
        errors = re.sub(r"vgpu: (\w+: \w+|job \d+ is queued)\n", "", output)
        raise BenchError(f"glmark2 failed on {side.name}:\n{errors[-1500:]}")
    results = {}
    for scene, log in zip(scenes, logs):
        frames = log.split("end of frame")
        drawn = len(frames) > 2 and "Error:" not in log
        frame: Counter[str] = Counter()
        for number in re.findall(r"vgpu: job (\d+) is queued", frames[-2] if drawn else ""):
            frame.update({name: value for name, value in jobs[int(number)].items()
                          if name not in ("job", "tiles")})
        results[scene] = dict(frame)
    return results


def figures(frame: dict[str, int]) -> list[int]:
    return [frame.get("vertex_instructions", 0), frame.get("fragment_instructions", 0),
            sum(frame.get(name, 0) for name in TRAFFIC)]


def measure(pair: Pair) -> dict[str, Any]:
    scenes, size = pair.chosen(SCENES)[::pair.options.every], pair.options.size
    # A scene may follow the absolute time, which depends on those before it.
    subset = f"-{zlib.crc32(repr(scenes).encode()):08x}" if scenes != SCENES else ""
    theirs, ours = (side.remembered(f"scenes-{size}{subset}", scenes, pair.options.fresh,
                                    lambda names: run(side, names, size))
                    for side in (pair.peer, pair.ours))
    print(f"{'instructions and bytes, over ' + pair.peer.name:58}  vertex fragment traffic      kB")
    results: dict[str, Any] = {"errors": [], "scenes": {}}
    rows = []
    for scene in scenes:
        a, b = figures(ours[scene]), figures(theirs[scene])
        results["scenes"][scene] = {pair.ours.name: ours[scene], pair.peer.name: theirs[scene]}
        if min(b) <= 0:
            print(f"{scene[:58]:58}  {pair.peer.name} does not draw it")
        elif min(a) <= 0:
            results["errors"].append(f"{scene} is not drawn")
        else:
            rows.append([x / y for x, y in zip(a, b)])
            print(f"{scene[:58]:58}" + "".join(f"{ratio:8.3f}" for ratio in rows[-1]) +
                  f"{a[2] // 1000:9}")
    results["geometric mean"] = [statistics.geometric_mean(column) for column in zip(*rows)]
    results["worst"] = [max(column) for column in zip(*rows)]
    for name in ("geometric mean", "worst"):
        print(f"{name:58}" + "".join(f"{ratio:8.3f}" for ratio in results[name]))
    return results
