"""Builds and runs the tests in a build folder that has sanitizers.

usage: sanitize.py BUILD address|thread [TEST...] [OPTION for meson test...]
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

# Every other test runs under AddressSanitizer and UBSan.
LEFT_OUT = {
    r"mesa_.*|manual|piglit|weston|glmark2|deqp_runner|command|gpu_bench|gpu_command_.*":
        "they run others' programs, which cannot load a library that needs the sanitizer",
    r"(gpu|fuzz|robust)_.*(a307|a420|nv50|nva0|mali450)":
        "they repeat, on another model of a family, a test that does run",
    r"shaders_.*_(sse2|avx512|wide)|tgsi_(aos|soa)|soft_raster_wide|robust_endless_aos|"
    r"llvm_arithmetic|random_layouts":
        "they differ from a test that does run in generated code, which no sanitizer sees",
    r"layering|ioctl_layouts": "they run none of our C",
}
THREADED = (r"threads|gles|soft_queue|soft_variants|egl_(context|lifetime)|robust_compositor|"
            r"(gpu_threads|robust_process)_(cpu|a320|mali400|nva5)")

SUPPRESSIONS = Path(__file__).resolve().with_name("sanitize-threads.txt")
ENVIRONMENT = {
    # A virtual GPU preloads its library, and a request for too much memory must merely fail. The
    # sanitizer guesses where a loaded library's thread-local memory lies, and when it guesses
    # wrong, its leak check crashes.
    "ASAN_OPTIONS": "verify_asan_link_order=0:allocator_may_return_null=1:hard_rss_limit_mb=4000:"
                    "quarantine_size_mb=32:malloc_context_size=10:intercept_tls_get_addr=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:die_after_fork=0:atexit_sleep_ms=0:"
                    f"allocator_may_return_null=1:suppressions='{SUPPRESSIONS}'",
}


def main(build: str, kind: str, *arguments: str) -> int:
    subprocess.run(["ninja", "-C", build, "build.ninja"], check=True)
    listing = subprocess.check_output(["meson", "introspect", "--tests", build])
    names = [test["name"] for test in json.loads(listing)]
    if set(arguments) & set(names):
        names = []
    elif kind == "thread":
        names = [name for name in names if re.fullmatch(THREADED, name)]
    else:
        for pattern, reason in LEFT_OUT.items():
            left_out = [name for name in names if re.fullmatch(pattern, name)]
            names = [name for name in names if name not in left_out]
            print(f"Left out, because {reason}: {' '.join(left_out)}", flush=True)
    return subprocess.run(
        ["meson", "test", "-C", build, "--print-errorlogs", "-t", "3", *arguments, *names],
        env=ENVIRONMENT | dict(os.environ), check=False).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
