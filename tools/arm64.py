"""Runs an arm64 program under qemu-user, on Debian's arm64 Mesa or on an arm64 drmshader.

Debian builds Mesa's Adreno and Mali drivers only for ARM. Its packages are unpacked once under
$XDG_CACHE_HOME/drmshader/arm64, without touching the system, and the cross build goes to
build-arm64/. PROGRAM is a path, or the name of an unpacked program: glmark2-es2-wayland, weston, or
one of piglit's, such as shader_runner. Without one, this only builds.
"""

import argparse
import fcntl
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-arm64"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drmshader" / "arm64"
SYSROOT = CACHE / "root"
LIBRARIES = SYSROOT / "usr/lib/aarch64-linux-gnu"
PRELOAD = "tools/vgpu/libdrmshader-vgpu.so"

PACKAGES = ["libegl1", "libgles2", "libgl1", "libegl-mesa0", "libgl1-mesa-dri", "libwaffle-1-0",
            "libxkbcommon0", "libpng16-16", "libjpeg62-turbo", "libwayland-egl1",
            "libwayland-cursor0", "libpixman-1-0", "libinput10", "libudev1", "libxxhash0"]
# Unpacked without their dependencies, which are large and not needed; and only these parts.
BARE_PACKAGES = {
    "piglit": ["*/piglit/bin/*", "*/lib/libpiglitutil*"],
    **{name: ["*"] for name in [
        "glmark2-es2-wayland", "weston", "libweston-10-0", "libdrm-dev", "libudev-dev",
        "libegl-dev", "libgles-dev", "libglvnd-core-dev", "libwayland-dev", "libffi-dev",
        "wayland-protocols", "libwayland-egl-backend-dev", "libxxhash-dev", "libpng-dev",
        "zlib1g-dev"]}}

CROSS_FILE = """[binaries]
c = {compiler}
ar = 'aarch64-linux-gnu-gcc-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
[properties]
sys_root = '{sysroot}'
pkg_config_libdir = ['{libraries}/pkgconfig', '{sysroot}/usr/share/pkgconfig']
[built-in options]
c_link_args = ['-Wl,-rpath-link,{libraries}:{sysroot}/lib/aarch64-linux-gnu']
[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'cortex-a53'
endian = 'little'
"""


def download(state: Path, packages: Sequence[str], bare: Sequence[str]) -> None:
    """Uses an apt with its own state, in which nothing is installed."""
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    apt = ["apt-get", "-qq", "-y"] + [f"-o{option}" for option in (
        "APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State={state}",
        f"Dir::State::status={state / 'status'}", f"Dir::Cache={state}", "Debug::NoLocking=true",
        "APT::Sandbox::User=root", "Acquire::Retries=3")]
    for words in (["update"], ["install", "--download-only", "--no-install-recommends", *packages],
                  ["download", *bare]):
        subprocess.run(apt + words, cwd=state / "archives", stdout=sys.stderr, check=True)


def unpack() -> None:
    stamp = CACHE / f"unpacked-{zlib.crc32(repr((PACKAGES, BARE_PACKAGES)).encode()):08x}"
    if stamp.exists():
        return
    print(f"arm64: unpacking Debian's packages into {SYSROOT}", file=sys.stderr)
    download(CACHE / "apt", PACKAGES, list(BARE_PACKAGES))
    SYSROOT.mkdir(exist_ok=True)
    for package in sorted((CACHE / "apt/archives").glob("*.deb")):
        parts = BARE_PACKAGES.get(package.name.split("_")[0], ["*"])
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package],
                              stdout=subprocess.PIPE) as archive:
            subprocess.run(["tar", "-x", "--skip-old-files", "-C", SYSROOT, "--wildcards", *parts],
                           stdin=archive.stdout, check=True)
    for link in LIBRARIES.iterdir():
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(SYSROOT / target.relative_to("/"), LIBRARIES))
    # With these drivers alone, Mesa cannot fall back to the CPU unnoticed.
    for driver in (LIBRARIES / "dri").iterdir():
        if driver.name not in ("msm_dri.so", "lima_dri.so"):
            driver.unlink()
    shutil.rmtree(CACHE / "apt")
    stamp.touch()


def prepare(targets: Sequence[str] = (PRELOAD,)) -> None:
    """Unpacks the packages and cross-builds the targets. Several processes may call it at once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        unpack()
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (BUILD / "build.ninja").exists():
            compiler = ["ccache"] * bool(shutil.which("ccache")) + ["aarch64-linux-gnu-gcc"]
            (BUILD / "cross.ini").write_text(
                CROSS_FILE.format(compiler=compiler, sysroot=SYSROOT, libraries=LIBRARIES))
            subprocess.run(["meson", "setup", "--cross-file", BUILD / "cross.ini",
                            "-Dllvm=disabled", "-Dtests=disabled", BUILD, ROOT],
                           stdout=subprocess.DEVNULL, check=True)
        ninja = subprocess.run(["ninja", "-C", BUILD, *targets], stdout=subprocess.PIPE, text=True,
                               check=False)
        if ninja.returncode:
            sys.stderr.write(ninja.stdout)
        ninja.check_returncode()


def find_program(name: str) -> str:
    for folder in (SYSROOT / "usr/bin", LIBRARIES / "piglit/bin"):
        if "/" not in name and (folder / name).exists():
            return str(folder / name)
    return name


def emulated(program: Sequence[str], mesa: bool = True) -> list[str]:
    """The command for an arm64 program. Put it under `drmshader exec` to give it a virtual GPU."""
    vendor = (SYSROOT / "usr/share/glvnd/egl_vendor.d/50_mesa.json" if mesa
              else BUILD / "60_drmshader.json")
    settings = {"LD_PRELOAD": BUILD / PRELOAD, "__EGL_VENDOR_LIBRARY_FILENAMES": vendor,
                "LD_LIBRARY_PATH": LIBRARIES / "piglit/lib", "MESA_SHADER_CACHE_DISABLE": "true"}
    # The native preloaded library must not enter qemu itself.
    return ["env", "-u", "LD_PRELOAD", "qemu-aarch64", "-cpu", "cortex-a53", "-L", str(SYSROOT),
            *[word for name, value in settings.items() for word in ("-E", f"{name}={value}")],
            find_program(program[0]), *program[1:]]


def on_device(drmshader: Path, device: str) -> list[str]:
    return [str(drmshader), "exec", "--device", device, "--driver", "system", "--"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev arm64", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu", help="virtual:MODEL, or cpu (the default)")
    parser.add_argument("--driver", choices=["drmshader", "system"], default="drmshader",
                        help="system is Debian's Mesa")
    parser.add_argument("--command", type=Path, default=ROOT / "build/drmshader",
                        help="the native drmshader, which runs the simulator")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="PROGRAM [ARG...]")
    options = parser.parse_args()
    program = options.program[options.program[:1] == ["--"]:]
    mesa = options.driver == "system"
    if mesa and program and not options.device.startswith("virtual:"):
        parser.error("Mesa needs --device virtual:MODEL")
    try:
        prepare([PRELOAD] if mesa else [PRELOAD, "drmshader", "egl/libEGL_drmshader.so.0"])
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"arm64: {error}", file=sys.stderr)
        return 2
    if not program:
        return 0
    command = on_device(options.command, options.device) + emulated(program, mesa)
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
