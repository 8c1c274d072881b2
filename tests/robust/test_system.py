"""The CPU device on a system that lacks or forbids something, and its cache between processes.

usage: test_system.py SURVIVOR WRAPPED_LIBRARY
"""

import os
import re
import resource
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

BUILD = Path(os.environ["DRMSHADER_BUILD"])
SURVIVOR, WRAPPED_LIBRARY = sys.argv[1:3]
NOBODY = 65534


def imports(library: str) -> set[str]:
    listing = subprocess.check_output(["nm", "-Du", library], text=True)
    return set(re.findall(r" [Uw] (\w+)", listing))


class System(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *arguments: str, first: Callable[[], None] | None = None,
              **environment: str) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [SURVIVOR, *arguments], text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            preexec_fn=first, env=os.environ | {
                "__EGL_VENDOR_LIBRARY_FILENAMES": str(BUILD / "60_drmshader.json"),
                "DRMSHADER_DEVICE": "cpu", "DRMSHADER_DEBUG": "device,variants,noguess",
                "DRMSHADER_CACHE": str(self.folder)} | environment)

    def finish(self, process: "subprocess.Popen[str]", *origins: str) -> str:
        """Checks the picture, and where the kernels came from. Returns the debug messages."""
        output, messages = process.communicate(timeout=200)
        self.assertEqual((process.returncode, output), (0, "right\n"), messages)
        found = set(re.findall(r"kernel \w+: (\w+)", messages))
        self.assertIn(origins[0], found)
        self.assertLessEqual(found, set(origins))
        return messages

    def assert_interprets(self, process: "subprocess.Popen[str]", cause: str) -> None:
        messages = re.findall("will be interpreted: .*", self.finish(process, "interpreted"))
        self.assertEqual(len(messages), 1, messages)
        self.assertRegex(messages[0], cause)

    def entries(self) -> list[Path]:
        return sorted(self.folder.glob("*/*"))

    def test_llvm_cannot_be_loaded(self) -> None:
        (self.folder / "libLLVM.so.19.1").write_bytes(b"")
        self.assert_interprets(self.start(LD_LIBRARY_PATH=str(self.folder)), "libLLVM")
        self.assertEqual(self.start(LD_LIBRARY_PATH=str(self.folder), DRMSHADER_DEBUG="")
                         .communicate(timeout=200), ("right\n", ""))

    def test_llvm_lacks_our_functions(self) -> None:
        maps = Path("/proc/self/maps").read_text(encoding="utf-8")
        (self.folder / "libLLVM.so.19.1").symlink_to(re.findall(r"/\S*/libm\.so\S*", maps)[0])
        self.assert_interprets(self.start(LD_LIBRARY_PATH=str(self.folder)), "has no LLVM")

    def test_no_page_is_writable_and_executable_and_none_need_be_executable(self) -> None:
        self.assert_interprets(self.start("no-execute"), "executable")
        self.finish(self.start("no-write-and-execute"), "compiled", "cached")
        self.finish(self.start("no-write-and-execute"), "cached")
        self.assert_interprets(self.start("no-execute"), "executable")

    def test_concurrent_writers_leave_a_whole_cache(self) -> None:
        for process in [self.start() for _ in range(4)]:
            self.finish(process, "cached", "compiled")
        self.finish(self.start(), "cached")
        self.assertEqual([path for path in self.entries() if path.suffix], [])

    def test_damaged_entries_are_rebuilt(self) -> None:
        self.finish(self.start(), "compiled", "cached")
        whole = {path: path.read_bytes() for path in self.entries()}
        for index, (path, data) in enumerate(whole.items()):
            path.write_bytes([data[:100], data[:200] + b"\xcc" * (len(data) - 200), b""][index % 3])
        self.finish(self.start(), "compiled", "cached")
        self.assertEqual({path: path.read_bytes() for path in self.entries()}, whole)

    def test_another_processor_has_other_entries(self) -> None:
        if "avx2" not in Path("/proc/cpuinfo").read_text(encoding="utf-8"):
            self.skipTest("this processor has one instruction set")
        self.finish(self.start(DRMSHADER_ISA="avx2", DRMSHADER_DEBUG="variants,noguess,wide"),
                    "compiled", "cached")
        count = len(self.entries())
        self.finish(self.start(DRMSHADER_ISA="sse2", DRMSHADER_DEBUG="variants,noguess,wide"),
                    "compiled", "cached")
        self.assertEqual(len(self.entries()), 2 * count)

    def test_another_build_has_other_entries(self) -> None:
        self.finish(self.start(), "compiled", "cached")
        count = len(self.entries())
        subprocess.run(["objcopy", "--remove-section=.note.gnu.build-id",
                        BUILD / "egl/libEGL_drmshader.so.0", self.folder / "other.so"], check=True)
        vendor = self.folder / "other.json"
        vendor.write_text((BUILD / "60_drmshader.json").read_text(encoding="utf-8").replace(
            "egl/libEGL_drmshader.so.0", "./other.so"), encoding="utf-8")
        self.finish(self.start(first=None, **{"__EGL_VENDOR_LIBRARY_FILENAMES": str(vendor)}),
                    "compiled", "cached")
        self.assertEqual(len(self.entries()), 2 * count)

    def test_a_limit_on_file_size_does_not_end_the_process(self) -> None:
        self.finish(self.start(first=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))),
                    "compiled")
        self.assertEqual(self.entries(), [])

    @unittest.skipIf(os.geteuid(), "only root can change its group")
    def test_a_set_id_process_ignores_our_variables(self) -> None:
        # The kernel marks any process that starts with two different groups, as it does a set-uid.
        for group, status in ((os.getgid(), 2), (NOBODY, 0)):
            def change_group(group: int = group) -> None:
                os.setegid(group)
            result = subprocess.run([BUILD / "drmshader", "info"], preexec_fn=change_group,
                                    env=os.environ | {"DRMSHADER_DEVICE": "none"},
                                    capture_output=True, timeout=100, check=False)
            self.assertEqual(result.returncode, status, result.stderr)

    def test_the_library_has_no_way_round_its_guards(self) -> None:
        names = imports(str(BUILD / "egl/libEGL_drmshader.so.0"))
        self.assertIn("secure_getenv", names)
        self.assertFalse(names & {"getenv", "environ", "exit", "_exit", "abort"})
        # test_memory.c cannot fail an allocation that it does not wrap.
        self.assertEqual([name for name in imports(WRAPPED_LIBRARY) if re.search(
            r"^(?!__wrap|__[at]san).*(alloc|strn?dup|memalign|asprintf|mmap|memstream|getline)",
            name)], [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
