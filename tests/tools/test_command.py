"""`drmshader exec` and `info`, the library's symbols, and an installation beside Mesa."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["DRMSHADER_BUILD"])
COMMAND = BUILD / "drmshader"
LIBRARY = BUILD / "egl/libEGL_drmshader.so.0"
MESA = "/usr/share/glvnd/egl_vendor.d/50_mesa.json"

# Prints the vendor of the surfaceless display, and whether any vendor takes X11.
PROBE = [sys.executable, "-c", """
from ctypes import *
egl = CDLL("libEGL.so.1")
egl.eglGetPlatformDisplay.restype, egl.eglQueryString.restype = c_void_p, c_char_p
display = c_void_p(egl.eglGetPlatformDisplay(0x31DD, None, None))
assert egl.eglInitialize(display, None, None)
print(egl.eglQueryString(display, 0x3053).decode())
print(bool(egl.eglGetPlatformDisplay(0x31D5, None, None)))
"""]


def run(*command: str | Path, **environment: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True,
                          timeout=120)


class Exec(unittest.TestCase):
    def test_the_program_gets_our_driver_alone(self) -> None:
        result = run(COMMAND, "exec", "--", *PROBE, __EGL_VENDOR_LIBRARY_FILENAMES=MESA)
        self.assertEqual((result.stdout, result.stderr), ("drmshader\nFalse\n", ""))

    def test_the_status_and_arguments_are_the_programs(self) -> None:
        result = run(COMMAND, "exec", "--device", "cpu", "--", "sh", "-c",
                     'echo "$DRMSHADER_DEVICE $1"; exit 7', "sh", "--device $x 'y'")
        self.assertEqual((result.returncode, result.stdout), (7, "cpu --device $x 'y'\n"))
        self.assertEqual(run(COMMAND, "exec", "sh", "-c", "kill $$").returncode, -signal.SIGTERM)

    def test_the_system_driver_is_left_alone(self) -> None:
        result = run(COMMAND, "exec", "--driver", "system", "--", "printenv",
                     "__EGL_VENDOR_LIBRARY_FILENAMES", __EGL_VENDOR_LIBRARY_FILENAMES="theirs")
        self.assertEqual(result.stdout, "theirs\n")

    def test_wrong_usage_names_its_cause(self) -> None:
        for words, cause in [("", "usage"), ("dance", "dance"), ("exec", "needs a program"),
                             ("exec --what true", "--what"), ("info more", "more"),
                             ("exec --driver odd true", "odd"),
                             ("exec --device nothing true", "no device 'nothing'"),
                             ("info --device nothing", "no device 'nothing'"),
                             ("selftest --junit /no/such/file", "No such file"),
                             ("exec -- /no/such/program", "/no/such/program")]:
            result = run(COMMAND, *words.split())
            self.assertEqual((result.returncode, result.stdout), (2, ""), words)
            self.assertIn(cause, result.stderr)
        for variable in ("DRMSHADER_DEVICE", "DRMSHADER_LAYOUT"):
            result = run(COMMAND, "exec", "true", **{variable: "sideways"})
            self.assertEqual(result.returncode, 2)
            self.assertIn("sideways", result.stderr)


class Info(unittest.TestCase):
    def test_json_and_text_agree(self) -> None:
        info, text = json.loads(run(COMMAND, "info", "--json").stdout), run(COMMAND, "info").stdout
        self.assertEqual(info["renderer"], "drmshader " + info["device"])
        self.assertGreaterEqual(info["limits"]["varying_vectors"], 8)  # ES 2.0, table 6.20
        self.assertIn("GL_OES_surfaceless_context", info["gl_extensions"])
        self.assertEqual({config["samples"] for config in info["configs"]}, {0, 4})
        for word in (info["renderer"], *info["gl_extensions"], *info["egl_extensions"]):
            self.assertIn(word, text)


class Library(unittest.TestCase):
    def test_it_exports_one_symbol(self) -> None:
        symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout
        self.assertEqual(symbols.split(), ["__egl_Main"])

    def test_it_needs_neither_llvm_nor_mesa(self) -> None:
        needed = [line for line in run("objdump", "-p", LIBRARY).stdout.splitlines()
                  if "NEEDED" in line]
        self.assertIn("libc.so", str(needed))
        self.assertNotRegex(str(needed), "LLVM|mesa|libEGL|libGL|gallium")

    def test_before_mesa_it_passes_on_x11(self) -> None:
        result = run(*PROBE, __EGL_VENDOR_LIBRARY_FILENAMES=f"{BUILD}/60_drmshader.json:{MESA}")
        self.assertEqual(result.stdout, "drmshader\nTrue\n", result.stderr)

    def test_an_installation_works_and_is_opt_in(self) -> None:
        with tempfile.TemporaryDirectory(suffix=' "odd" name') as folder:
            result = run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
            self.assertEqual(result.returncode, 0, result.stdout)
            command = next(Path(folder).rglob("bin/drmshader"))
            self.assertRegex(run(command, "exec", "--", *PROBE).stdout, "^drmshader")
            vendors = next(Path(folder).rglob("egl_vendor.d"))
            (vendors / Path(MESA).name).symlink_to(MESA)
            result = run(*PROBE, __EGL_VENDOR_LIBRARY_DIRS=str(vendors), LIBGL_ALWAYS_SOFTWARE="1")
            self.assertRegex(result.stdout, "^Mesa")


if __name__ == "__main__":
    unittest.main()
