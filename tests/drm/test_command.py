"""The command and whole programs on one virtual GPU: choice, shaders, variants and faults.

usage: test_command.py MODEL SCENE
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from tools.harness.weston import Weston

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(Path(os.environ["DRMSHADER_BUILD"]) / "drmshader")
MODEL, SCENE = sys.argv[1:3]
DEVICE = ["--device", f"virtual:{MODEL}"]
TESLA = MODEL.startswith("nv")
ADRENO = MODEL.startswith("a")
MALI = MODEL.startswith("mali")
NAME = MODEL.replace("mali", "Mali-")
CREATE = "GEM_CREATE" if MALI else "GEM_NEW"
SUBMIT = "GEM_PUSHBUF" if TESLA else "GEM_SUBMIT"
WAIT = "GEM_CPU_PREP" if TESLA else "SYNCOBJ_WAIT" if MALI else "WAIT_FENCE"
# It samples cube arrays, which the other GPUs lack.
BEYOND = set() if MODEL == "nva5" else {"tgsi-targets.shader_test"}
if MALI:
    BEYOND |= {"texture-lod.shader_test", "tgsi-integers.shader_test"}


def run(*arguments: str, **environment: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([COMMAND, *arguments], env=os.environ | environment, text=True,
                          capture_output=True, timeout=500, check=False)


def scene(switches: str, debug: str = "") -> str:
    result = run("exec", *DEVICE, "--", SCENE, DRMSHADER_VGPU=switches, DRMSHADER_DEBUG=debug)
    if result.returncode == 2 and "cannot use" in result.stderr:
        return "no display"
    return result.stdout.strip() if not result.returncode else f"a crash: {result.stderr}"


def for_halves(path: Path, folder: str) -> str:
    """A Mali has no 32-bit target or arithmetic. Its probes allow 1% of their largest value."""
    text, count = re.subn("FORMAT R32G32B32A32_FLOAT", "FORMAT R16G16B16A16_FLOAT",
                          path.read_text(encoding="utf-8"))
    if not count:
        return str(path)

    def widen(probe: re.Match[str]) -> str:
        values = re.findall(r"-?[\d.]+(?:e-?\d+)?", probe[0])[-4:]
        tolerance = max(1.0, *(abs(float(value)) for value in values)) / 100
        return f"tolerance{f' {tolerance}' * 4}\n{probe[0]}"

    copy = Path(folder) / path.name
    copy.write_text(re.sub(r"(?m)^(relative )?probe .*", widen, text), encoding="utf-8")
    return str(copy)


class Choice(unittest.TestCase):
    def test_auto_finds_the_gpu_and_says_why(self) -> None:
        output = run("exec", *DEVICE, "--", COMMAND, "info", "--device", "auto").stdout
        self.assertRegex(output, rf"device: .*{NAME}.*\nreason: /dev/dri/renderD128 is the first")

    def test_auto_falls_back_from_a_gpu_that_fails_and_says_why(self) -> None:
        # The first call is that of `exec`, which checks the device.
        output = run("exec", *DEVICE, "--", COMMAND, "info", "--device", "auto",
                     DRMSHADER_VGPU="fail=VERSION:2:EIO").stdout
        self.assertRegex(output, r"device: cpu.*\nreason: cannot use /dev/dri/renderD128: .*error")

    def test_a_named_node_is_never_replaced(self) -> None:
        with tempfile.NamedTemporaryFile() as file:
            for path, cause in ((file.name, "render node"), (file.name + "-gone", "No such")):
                result = run("info", "--device", path)
                self.assertEqual(result.returncode, 2)
                self.assertIn(cause, result.stderr)


class Rendering(unittest.TestCase):
    def test_every_shader_test_passes_or_is_refused(self) -> None:
        paths = sorted((ROOT / "tests/shaders").glob("*.shader_test"))
        paths += sorted((ROOT / "tests/drm/tesla").glob("*.shader_test")) if TESLA else []
        folder = self.enterContext(tempfile.TemporaryDirectory())
        files = [for_halves(path, folder) if MALI else str(path)
                 for path in paths if path.name not in BEYOND]
        result = run("run", *DEVICE, *files)
        self.assertEqual(result.stdout.splitlines()[-1:],
                         [f"{len(files)} passed, 0 failed, 0 skipped"], result.stderr)
        for name in BEYOND:
            result = run("run", *DEVICE, str(ROOT / "tests/shaders" / name))
            self.assertRegex(result.stdout + result.stderr, "skipped: it requires")

    @unittest.skipIf(MODEL in ("a307", "nva0"), "it differs little from another model")
    def test_glmark2_validates_under_weston(self) -> None:
        with Weston() as weston:
            result = run("exec", *DEVICE, "--", "glmark2-es2-wayland", "--validate",
                         **weston.environment())
        output = result.stdout
        self.assertRegex(output, rf"GL_RENDERER: +drmshader .*{NAME}")
        results = re.findall(r"Validation: (\w+)", output)
        self.assertEqual(sorted(results), ["Success"] * 27 + ["Unknown"] * 6, output)
        # A scene that cannot be set up gives no verdict either.
        self.assertNotRegex(result.stdout + result.stderr, "Error|Unsupported|failed")


@unittest.skipUnless(ADRENO, "they read its registers")
class Variants(unittest.TestCase):
    def listing(self, name: str) -> str:
        """Runs a test, whose probes judge the picture, and decodes what the GPU was sent."""
        with tempfile.NamedTemporaryFile() as file:
            result = run("run", *DEVICE, str(ROOT / "tests/drm" / f"{name}.shader_test"),
                         DRMSHADER_VGPU=f"capture={file.name}")
            self.assertRegex(result.stdout, "^pass ", result.stderr)
            return run("decode", file.name).stdout

    def shaders(self, listing: str, stage: str, mode: str = "RENDERING") -> set[str]:
        found = set()
        for part in listing.split(" GRAS_SC_CONTROL = ")[1:]:
            if f"RENDER_MODE={mode}" in part.splitlines()[0]:
                found |= set(re.findall(rf"{stage} shader:\n((?: .*\n)+)", part))
        return found

    def test_shading_and_sides_choose_the_fragment_code(self) -> None:
        listing = self.listing("colors")
        codes = {code for code in self.shaders(listing, "fragment")
                 if "bary.f" in code and "sam " not in code}
        self.assertRegex(listing, r"FACENESS")
        if MODEL == "a420":
            self.assertEqual(len(codes), 3)
            self.assertEqual(sum("ldlv" in code for code in codes), 1)
        else:
            self.assertGreaterEqual(len(codes), 2)
            self.assertNotIn("ldlv", listing)
            self.assertRegex(listing, r"SP_FS_FLAT_SHAD_MODE\[0\] = 0x0*[1-9a-f]")

    def test_the_target_chooses_half_or_full_outputs(self) -> None:
        for name, half in (("bytes", True), ("floats", False)):
            first_bin = self.listing(name).split("CP_SET_BIN")[1]
            outputs = re.findall(r"SP_FS_MRT\[0\] = (.*)", first_bin)
            self.assertEqual("HALF_PRECISION" in outputs[0], half, name)

    def test_the_binning_pass_runs_shorter_code(self) -> None:
        with tempfile.NamedTemporaryFile() as file:
            self.assertEqual(scene(f"capture={file.name}"), "right")
            listing = run("decode", file.name).stdout
        binning = self.shaders(listing, "vertex", "TILING")
        self.assertTrue(binning)
        self.assertFalse(self.shaders(listing, "fragment", "TILING"))
        self.assertLess(max(map(len, binning)), max(map(len, self.shaders(listing, "vertex"))))


@unittest.skipUnless(MALI, "only a Mali has them")
class Fallbacks(unittest.TestCase):
    def frames(self, switches: str, debug: str = "") -> str:
        with tempfile.NamedTemporaryFile() as file:
            self.assertEqual(scene(f"{switches}capture={file.name}", debug), "right")
            return run("decode", file.name).stdout

    def test_the_cpu_shades_every_kind_of_draw_with_or_without_llvm(self) -> None:
        self.assertIn("VS_DRAW", self.frames(""))
        for debug in ("cpuvertex", "cpuvertex,interpret"):
            self.assertNotIn("VS_DRAW", self.frames("", debug))

    def test_an_old_kernel_gets_a_heap_that_does_not_grow(self) -> None:
        # `exec` makes five buffers as it checks the device.
        for switches, megabytes in (("", 64), ("fail=GEM_CREATE:6:EINVAL,", 4)):
            heaps = re.findall(r"HEAP_START=(\w+) HEAP_END=(\w+)", self.frames(switches))
            self.assertEqual({int(end, 16) - int(start, 16) for start, end in heaps},
                             {megabytes << 20})


class Faults(unittest.TestCase):
    def test_interrupted_ioctls_are_repeated(self) -> None:
        self.assertEqual(scene("interrupt=2"), "right")

    @unittest.skipIf(MODEL not in ("a420", "nva5", "mali400"), "each family has one code path")
    def test_no_failure_of_one_ioctl_is_silent(self) -> None:
        calls = {CREATE: (2, 3, 11), "GEM_INFO": (5, 6), WAIT: (1, 2)}
        verdicts = {scene(f"fail={name}:{call}:ENOMEM") for name in calls for call in calls[name]}
        self.assertLessEqual(verdicts, {"right", "no display", "out of memory", "lost"})

    def test_each_kind_of_fault_reaches_the_program(self) -> None:
        # A Mali's tile heaps count as 128 MB.
        cases = [(f"memory={132 if MALI else 2}", "out of memory"),
                 (f"fail={SUBMIT}:1:ENOMEM", "out of memory"),
                 (f"fail={SUBMIT}:2:EINVAL", "lost"),
                 ("unplug=2", "no display"),
                 (f"unplug={112 if MALI else 50 if TESLA else 30}", "lost"),
                 ("hang=1", "lost")]
        for switches, verdict in cases:
            with self.subTest(switches):
                self.assertEqual(scene(switches), verdict)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
