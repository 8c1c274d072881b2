"""Cross-builds drmshader for ARM, and runs its tests or any program under qemu-user.

Debian's packages for that architecture are unpacked once under $XDG_CACHE_HOME/drmshader, without
touching the system, and the build goes to build-arm64/ or build-armhf/. PROGRAM is a path, or the
name of an unpacked program. For arm64 those are glmark2-es2-wayland, weston and piglit's, such as
shader_runner, and there is Mesa too: Debian builds its Adreno and Mali drivers only for ARM.
Without a program or --test, this only builds.
"""

import argparse
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from typing import Sequence

ROOT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drmshader"
PRELOAD = "tools/vgpu/libdrmshader-vgpu.so"
PRODUCT = (PRELOAD, "drmshader", "egl/libEGL_drmshader.so.0")

# The other suites test the simulator, or need Weston, Mesa or piglit.
SUITES = ("unit", "egl", "shaders", "gpu")

PACKAGES = ["libegl1", "libgles2", "libdrm2", "libpng16-16", "libwayland-egl1",
            "libwayland-cursor0", "libwayland-server0", "libudev1", "libxxhash0", "libllvm19",
            "libcmocka0"]
# Unpacked without their dependencies, which are large and not needed; and only these parts.
BARE_PACKAGES = {name: ["*"] for name in [
    "libdrm-dev", "libudev-dev", "libegl-dev", "libgles-dev", "libglvnd-core-dev", "libwayland-dev",
    "libffi-dev", "wayland-protocols", "libwayland-egl-backend-dev", "libxxhash-dev", "libpng-dev",
    "zlib1g-dev", "libcmocka-dev"]}
MESA_PACKAGES = ["libgl1", "libegl-mesa0", "libgl1-mesa-dri", "libwaffle-1-0", "libxkbcommon0",
                 "libjpeg62-turbo", "libpixman-1-0", "libinput10"]
MESA_BARE_PACKAGES = {"piglit": ["*/piglit/bin/*", "*/lib/libpiglitutil*"],
                      "glmark2-es2-wayland": ["*"], "weston": ["*"], "libweston-10-0": ["*"]}

CROSS_FILE = """[binaries]
c = {compiler}
ar = '{triple}-gcc-ar'
strip = '{triple}-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['sh', '-c', '{wrapper}']
[properties]
sys_root = '{sysroot}'
pkg_config_libdir = ['{libraries}/pkgconfig', '{sysroot}/usr/share/pkgconfig']
[built-in options]
c_link_args = ['-Wl,-rpath-link,{libraries}:{sysroot}/lib/{triple}']
[host_machine]
system = 'linux'
cpu_family = '{family}'
cpu = '{core}'
endian = 'little'
"""


class Architecture:
    """One of Debian's ARM architectures, with its unpacked packages and its build."""

    def __init__(self, name: str, triple: str, core: str, has_mesa: bool) -> None:
        self.name, self.triple, self.core, self.has_mesa = name, triple, core, has_mesa
        self.family = triple.split("-")[0]
        self.build = ROOT / f"build-{name}"
        self.cache = CACHE / name
        self.sysroot = self.cache / "root"
        self.libraries = self.sysroot / "usr/lib" / triple
        self.emulator = [f"qemu-{self.family}", "-cpu", core, "-L", str(self.sysroot)]

    def download(self, packages: Sequence[str], bare: Sequence[str]) -> list[Path]:
        """Uses an apt with its own state, in which nothing is installed."""
        state = self.cache / "apt"
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True, exist_ok=True)
        (state / "status").touch()
        apt = ["apt-get", "-qq", "-y"] + [f"-o{option}" for option in (
            f"APT::Architecture={self.name}", f"APT::Architectures={self.name}",
            f"Dir::State={state}", f"Dir::State::status={state / 'status'}", f"Dir::Cache={state}",
            "Debug::NoLocking=true", "APT::Sandbox::User=root", "Acquire::Retries=3")]
        for words in (["update"], ["download", *bare],
                      ["install", "--download-only", "--no-install-recommends", *packages]):
            subprocess.run(apt + words, cwd=state / "archives", stdout=sys.stderr, check=True)
        return sorted((state / "archives").glob("*.deb"))

    def unpack(self) -> None:
        packages = PACKAGES + MESA_PACKAGES * self.has_mesa
        bare = BARE_PACKAGES | (MESA_BARE_PACKAGES if self.has_mesa else {})
        stamp = self.cache / f"unpacked-{zlib.crc32(repr((packages, bare)).encode()):08x}"
        if stamp.exists():
            return
        print(f"{self.name}: unpacking Debian's packages into {self.sysroot}", file=sys.stderr)
        self.sysroot.mkdir(exist_ok=True)
        for package in self.download(packages, list(bare)):
            parts = bare.get(package.name.split("_")[0], ["*"])
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package],
                                  stdout=subprocess.PIPE) as archive:
                subprocess.run(["tar", "-x", "--skip-old-files", "-C", self.sysroot, "--wildcards",
                                *parts], stdin=archive.stdout, check=True)
        for link in self.libraries.iterdir():
            if link.is_symlink() and (target := link.readlink()).is_absolute():
                link.unlink()
                link.symlink_to(os.path.relpath(self.sysroot / target.relative_to("/"),
                                                self.libraries))
        # With these drivers alone, Mesa cannot fall back to the CPU unnoticed.
        for driver in self.libraries.glob("dri/*"):
            if driver.name not in ("msm_dri.so", "lima_dri.so"):
                driver.unlink()
        shutil.rmtree(self.cache / "apt")
        stamp.touch()

    def configure(self) -> None:
        compiler = ["ccache"] * bool(shutil.which("ccache")) + [f"{self.triple}-gcc"]
        # Meson would also emulate the tests' stand-in for the command, which is native.
        wrapper = ('case $0 in */tests/drmshader) exec "$0" "$@";; esac; '
                   f'exec {shlex.join(self.emulator)} "$0" "$@"').replace("'", "\\'")
        text = CROSS_FILE.format(compiler=compiler, wrapper=wrapper, **vars(self))
        cross_file = self.build / "cross.ini"
        configured = (self.build / "build.ninja").exists()
        if configured and cross_file.read_text() == text:
            return
        # Meson reads a cross file only once.
        shutil.rmtree(self.build / "meson-private", ignore_errors=True)
        (self.build / "build.ninja").unlink(missing_ok=True)
        cross_file.write_text(text)
        subprocess.run(["meson", "setup", "--cross-file", cross_file, "-Dwerror=true", self.build,
                        ROOT], stdout=subprocess.DEVNULL, check=True)

    def prepare(self, targets: Sequence[str] = (PRELOAD,)) -> None:
        """Unpacks the packages and builds the targets. Several processes may call it at once."""
        self.cache.mkdir(parents=True, exist_ok=True)
        with (self.cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.unpack()
        self.build.mkdir(exist_ok=True)
        with (self.build / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.configure()
            ninja = subprocess.run(["ninja", "-C", self.build, *targets], stdout=subprocess.PIPE,
                                   text=True, check=False)
            if ninja.returncode:
                sys.stderr.write(ninja.stdout)
            ninja.check_returncode()

    def find_program(self, name: str) -> str:
        for folder in (self.sysroot / "usr/bin", self.libraries / "piglit/bin", self.build):
            if "/" not in name and (folder / name).exists():
                return str(folder / name)
        return name

    def emulated(self, program: Sequence[str], mesa: bool = True, preload: Sequence[Path] = (),
                 switches: Sequence[str] = ()) -> list[str]:
        """The command for an ARM program. Put it under `drmshader exec` to give it a GPU."""
        vendor = (self.sysroot / "usr/share/glvnd/egl_vendor.d/50_mesa.json" if mesa
                  else self.build / "60_drmshader.json")
        settings = {"LD_PRELOAD": ":".join(map(str, [self.build / PRELOAD, *preload])),
                    "__EGL_VENDOR_LIBRARY_FILENAMES": vendor,
                    "LD_LIBRARY_PATH": self.libraries / "piglit/lib",
                    "MESA_SHADER_CACHE_DISABLE": "true"}
        # The native preloaded library must not enter qemu itself.
        return ["env", "-u", "LD_PRELOAD", *self.emulator, *switches,
                *[word for name, value in settings.items() for word in ("-E", f"{name}={value}")],
                self.find_program(program[0]), *program[1:]]

    @staticmethod
    def on_device(drmshader: Path, device: str) -> list[str]:
        return [str(drmshader), "exec", "--device", device, "--driver", "system", "--"]


arm64 = Architecture("arm64", "aarch64-linux-gnu", "cortex-a53", has_mesa=True)
armhf = Architecture("armhf", "arm-linux-gnueabihf", "cortex-a7", has_mesa=False)
ARCHITECTURES = {"arm64": arm64, "armhf": armhf}


def main() -> int:
    architecture = ARCHITECTURES[sys.argv[1]]
    parser = argparse.ArgumentParser(prog=f"./dev {architecture.name}", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cpu", help="virtual:MODEL, or cpu (the default)")
    parser.add_argument("--driver", choices=["drmshader", "system"], default="drmshader",
                        help="system is Debian's Mesa")
    parser.add_argument("--test", action="store_true",
                        help="run the tests; the arguments, if any, name them")
    parser.add_argument("--command", type=Path, default=ROOT / "build/drmshader",
                        help="the native drmshader, which runs the simulator")
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="PROGRAM [ARG...]")
    options = parser.parse_args(sys.argv[2:])
    program = options.program[options.program[:1] == ["--"]:]
    mesa = options.driver == "system"
    if mesa and not (architecture.has_mesa and options.device.startswith("virtual:")):
        parser.error("Mesa needs arm64 and --device virtual:MODEL")
    try:
        architecture.prepare([PRELOAD] if mesa else PRODUCT)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"{architecture.name}: {error}", file=sys.stderr)
        return 2
    if options.test:
        os.environ.update(DRMSHADER_EMULATE=str(ROOT / "tests/emulate.py"), PYTHONPATH=str(ROOT),
                          DRMSHADER_ARCHITECTURE=architecture.name,
                          DRMSHADER_NATIVE_COMMAND=str(options.command.resolve()))
        command = ["meson", "test", "-C", str(architecture.build), "--print-errorlogs",
                   "--timeout-multiplier", "10",
                   *(program or [f"--suite={suite}" for suite in SUITES])]
    elif program:
        command = architecture.on_device(options.command, options.device)
        command += architecture.emulated(program, mesa)
    else:
        return 0
    os.execvp(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
