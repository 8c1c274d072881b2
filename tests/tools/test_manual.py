"""The manual's sessions give the output that they show, and its summaries know every option.

A session is an indented block whose commands start with `$ `. `cat FILE` makes a file that does not
exist. With --update, the pages get today's output instead.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["DRMSHADER_BUILD"])
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"^    \$ (.*)\n((?:\n*    (?!\$ ).*\n)*)", re.M)
UPDATE = "--update" in sys.argv


def portable(text: str) -> str:
    """Hides times, and what depends on the processor."""
    text = re.sub(r'[\d.]+ ms|"microseconds": \d+|cpu \(.*\)|reason: .*', "_", text)
    return re.sub(r'^.*(, (aos|soa), |"target": "(aos|soa)").*$',
                  lambda line: re.sub(r"\d+", "_", line[0]), text, flags=re.M)


def output_of(*words: str) -> str:
    return subprocess.run(words, text=True, capture_output=True, check=True).stdout


def anchors_of(page: Path) -> list[str]:
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)]


class Session:
    def __init__(self, folder: Path) -> None:
        self.top = self.folder = folder
        (folder / "build").symlink_to(BUILD)
        (folder / "tests").symlink_to(ROOT / "tests")

    def run(self, match: re.Match[str]) -> str:
        command, shown = match[1], re.sub(r"^    ", "", match[2], flags=re.M)
        if (name := re.fullmatch(r"cat (\S+)", command)) and not (self.folder / name[1]).exists():
            (self.folder / name[1]).write_text(shown, encoding="utf-8")
        result = subprocess.run(["bash", "-c", f'{command}\npwd > "$0"', self.top / ".place"],
                                cwd=self.folder, text=True, stdout=subprocess.PIPE, check=False,
                                env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
                                stderr=subprocess.STDOUT)
        self.folder = Path((self.top / ".place").read_text(encoding="utf-8").rstrip("\n"))
        if portable(result.stdout) == portable(shown):
            return match[0]
        return f"    $ {command}\n" + re.sub(r"^(?=.)", "    ", result.stdout, flags=re.M)


class Manual(unittest.TestCase):
    maxDiff = None

    def test_sessions_give_what_they_show(self) -> None:
        commands = 0
        for page in PAGES:
            text = page.read_text(encoding="utf-8")
            with self.subTest(page.name), tempfile.TemporaryDirectory() as folder:
                today, count = COMMAND.subn(Session(Path(folder)).run, text)
                commands += count
                if UPDATE:
                    page.write_text(today, encoding="utf-8")
                else:
                    self.assertEqual(text, today)
        self.assertGreater(commands, 10)

    def test_links_lead_to_files_and_headings(self) -> None:
        for page in PAGES:
            for link, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)",
                                           page.read_text("utf-8")):
                target = page.parent / link if link else page
                self.assertTrue(target.exists(), f"{page.name}: {link}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), f"{page.name}: {link}")

    def complete(self, *words: str) -> list[str]:
        script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _drmshader; '
                  'echo "${COMPREPLY[@]}"')
        return output_of("bash", "-c", script, str(ROOT / "tools/completion.bash"),
                         str(BUILD / "drmshader"), *words).split()

    def test_each_command_has_examples_a_manual_and_completion(self) -> None:
        manual = (ROOT / "docs/drmshader.1").read_text(encoding="utf-8").replace("\\-", "-")
        commands = [word for word in self.complete("") if not word.startswith("-")]
        self.assertLessEqual({"exec", "run", "compile", "decode", "selftest", "info"},
                             set(commands))
        for command in commands:
            usage = output_of(str(BUILD / "drmshader"), command, "--help")
            self.assertRegex(usage, rf"Examples:\n(.*\n)*  drmshader {command}")
            self.assertIn(f".SS {command}\n", manual)
            for option in re.findall(r"--[a-z][a-z-]*", usage):
                self.assertIn(option, manual)
                self.assertIn(option, self.complete(command, "--"))
        self.assertEqual(self.complete("run", "--device", "virtual", ":", "mali"),
                         ["mali400", "mali450"])

    def test_the_package_has_the_commands_version(self) -> None:
        version = output_of(str(BUILD / "drmshader"), "--version").split()[1]
        self.assertIn(f"drmshader ({version})", (ROOT / "debian/changelog").read_text("utf-8"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
