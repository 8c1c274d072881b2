#!/usr/bin/env python3
"""Compiles the TGSI that Mesa's softpipe prints while it runs piglit's execution tests.

It needs Debian's piglit and libgl1-mesa-dri, takes some minutes, and is run by hand:

    tests/tgsi/softpipe.py collect /tmp/tgsi
    tests/tgsi/softpipe.py compile /tmp/tgsi build/drmshader
"""
import argparse
import ast
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

PIGLIT = Path('/usr/lib', sysconfig.get_config_var('MULTIARCH'), 'piglit')
GROUPS = re.compile(r'spec@glsl-(1\.10|1\.30|es-3\.00)@execution@')
# The line that opens a program, then every line that can belong to it.
PROGRAM = re.compile(r'^(?:VERT|FRAG)\n(?:(?:PROPERTY |DCL |IMM\[| *\d+: ).*\n)+', re.MULTILINE)
ENVIRONMENT = {
    'PIGLIT_PLATFORM': 'surfaceless_egl',
    'PIGLIT_SOURCE_DIR': str(PIGLIT),
    'LIBGL_ALWAYS_SOFTWARE': '1',
    'GALLIUM_DRIVER': 'softpipe',
    'SOFTPIPE_DEBUG': 'fs,vs',
    'MESA_SHADER_CACHE_DISABLE': 'true',
}
BATCH = 50


def list_tests() -> list[list[str]]:
    """Returns the command of each test in piglit's own lists."""
    commands = []
    for profile in ('shader', 'opengl'):
        with gzip.open(PIGLIT / 'tests' / f'{profile}.xml.gz') as file:
            for test in ElementTree.parse(file).iter('Test'):
                option = test.find('option[@name="command"]')
                if GROUPS.match(test.attrib['name']) and option is not None:
                    commands.append(ast.literal_eval(option.attrib['value']))
    return commands


def run_test(command: list[str], folder: Path) -> str:
    """Saves each program under its digest, and returns what the test reported."""
    arguments = [str(PIGLIT / 'bin' / command[0]), *command[1:], '-auto', '-fbo']
    try:
        done = subprocess.run(arguments, cwd=PIGLIT, env=os.environ | ENVIRONMENT,
                              capture_output=True, timeout=600)
        report, dump = done.stdout, done.stderr
    except subprocess.TimeoutExpired as expired:
        report, dump = expired.stdout or b'', expired.stderr or b''
    for program in PROGRAM.findall(dump.decode(errors='replace')):
        digest = hashlib.sha256(program.encode()).hexdigest()[:16]
        (folder / f'{program[:4].lower()}-{digest}.tgsi').write_text(program)
    return report.decode(errors='replace')


def collect(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    tests = list_tests()
    alone = [test for test in tests if test[0] != 'shader_runner']
    scripts = [test for test in tests if test[0] == 'shader_runner']
    for first in range(0, len(scripts), BATCH):
        batch = scripts[first:first + BATCH]
        command = ['shader_runner', *(test[1] for test in batch), '-report-subtests']
        if run_test(command, folder).count('{"subtest"') < len(batch):
            alone += batch
    unfinished = [test for test in alone if '{"result"' not in run_test(test, folder)]
    for test in unfinished:
        print('no result from', *test)
    print(f'{len(tests)} tests, {len(unfinished)} without a result, '
          f'{len(list(folder.glob("*.tgsi")))} different programs')
    return 0


def compile_all(folder: Path, drmshader: str) -> int:
    files = sorted(str(path) for path in folder.glob('*.tgsi'))
    complete = bool(files)
    for target in ('aos', 'soa'):
        compiled = 0
        for first in range(0, len(files), BATCH):
            command = [drmshader, 'compile', '--target', target, '--json',
                       *files[first:first + BATCH]]
            done = subprocess.run(command, capture_output=True, text=True)
            if done.returncode not in (0, 1):
                print(f'{target}: status {done.returncode} in the batch from {files[first]}')
                print(done.stderr, end='')
            for result in map(json.loads, done.stdout.splitlines()):
                if result.get('bytes'):
                    compiled += 1
                else:
                    print(f'{target}: {result["file"]}: {result.get("error", "no code")}')
        print(f'{target}: {compiled} of {len(files)} compiled')
        complete = complete and compiled == len(files)
    return 0 if complete else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument('action', choices=['collect', 'compile'])
    parser.add_argument('folder', type=Path)
    parser.add_argument('drmshader', nargs='?', default='build/drmshader')
    options = parser.parse_args()
    if options.action == 'collect':
        return collect(options.folder.resolve())
    return compile_all(options.folder, options.drmshader)


if __name__ == '__main__':
    sys.exit(main())
