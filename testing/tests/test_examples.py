"""Usage: test_examples.py BUILD_DIR [--without] [PAGE...]

Follows each page of the manual in a new copy of the tree, as docs/contributing.md describes.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import checkout
import manual
import toolchain
from checkout import ROOT

BUILD = Path(sys.argv[1]).resolve()
# These test or measure everything, so only their spelling is checked.
HARNESS = re.compile(r"(?:\w+=\S+ |sudo )*"
                     r"((?:scripts/(?:test|lint)|bench/|fuzz/|testing/breaks/|fixtures/capture).*)")
MESON_TEST_OPTIONS = {"--suite", "--list"}
# Installs go to the page's own prefix, and builds are quick.
STAND_INS = {
    "sudo": 'exec "$@"',
    "meson": '[ "$1" != setup ] || set -- "$@" --prefix="$PREFIX" --libdir=lib -Doptimization=0 '
             f'-Ddebug=false\nexec {shlex.quote(shutil.which("meson"))} "$@"',
}


def without_indentation(text):
    return re.sub(r"^ +", "", text, flags=re.MULTILINE)


class Page(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tree = self.folder / "rigel"
        checkout.copy_to(self.tree)
        toolchain.CACHE.mkdir(parents=True, exist_ok=True)
        (self.tree / "build").mkdir()
        (self.tree / "build" / "toolchain").symlink_to(toolchain.CACHE)
        (self.folder / "bin").mkdir()
        for name, script in STAND_INS.items():
            (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (self.folder / "bin" / name).chmod(0o755)

    def settings_for(self, script):
        """The machine has this build's tool and libraries, until the page installs its own."""
        prefix = self.folder / "prefix"
        path = [self.folder / "bin", prefix / "bin", BUILD / "tools", os.environ["PATH"]]
        is_installed = prefix.exists() or "meson install" in script
        packages = prefix / "lib" / "pkgconfig" if is_installed else BUILD / "meson-uninstalled"
        settings = {"PREFIX": prefix, "PKG_CONFIG_PATH": packages,
                    "LD_LIBRARY_PATH": prefix / "lib" if is_installed else BUILD / "install"}
        if "dotnet " in script:
            # NuGet gets settings and packages of its own, and may only read the user's packages.
            path.insert(1, toolchain.dotnet().parent)
            settings |= {"DOTNET_CLI_HOME": self.folder, "NUGET_PACKAGES": self.folder / "packages",
                         "NUGET_FALLBACK_PACKAGES": toolchain.compiler_folder(10).parents[2],
                         "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_NOLOGO": "1",
                         "UseSharedCompilation": "false", "MSBUILDDISABLENODEREUSE": "1",
                         "NuGetAudit": "false"}
        settings["PATH"] = ":".join(map(str, path))
        return {name: str(value) for name, value in settings.items()}

    def shell(self, script):
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script], cwd=self.tree, text=True,
            env=os.environ | self.settings_for(script), stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, 0, f"\n{script}\n{result.stdout}")
        return result.stdout

    def check_spelling(self, command):
        program, *words = shlex.split(command, comments=True)
        self.assertTrue(os.access(ROOT / program, os.X_OK), program)
        for option in {word for word in words if word.startswith("--")} - MESON_TEST_OPTIONS:
            self.assertTrue(option in (ROOT / program).read_text(), f"{program} has no {option}")
        if "--suite" in words:
            tests = json.loads((BUILD / "meson-info" / "intro-tests.json").read_text())
            self.assertIn(f"rigel:{words[words.index('--suite') + 1]}",
                          {suite for test in tests for suite in test["suite"]})

    def run_commands(self, example):
        commands = []
        for command in example.commands():
            if harness := HARNESS.match(command):
                self.check_spelling(harness[1])
            else:
                commands.append(command)
        output = self.shell("\n".join(commands))
        if example.has_prompts() and not re.fullmatch(manual.pattern_for(example.output()), output):
            self.fail(f"the page shows\n{example.output()}but the output is\n{output}")

    def compile_c(self, example):
        (self.folder / "example.c").write_text(example.text)
        self.shell(f"cc -Wall -Wextra -Werror $(pkg-config --cflags rigel-gc) "
                   f"-I{shlex.quote(str(BUILD / 'dropin'))} -c ../example.c -o ../example.o")

    def follow(self, example):
        marks = example.marks
        if "given" in marks:
            self.shell(marks["given"])
        if "not run" in marks or example.language == "text":
            pass
        elif "file" in marks:
            (self.tree / marks["file"]).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / marks["file"]).write_text(example.text)
        elif "from" in marks:
            source = without_indentation((ROOT / marks["from"]).read_text())
            self.assertTrue(re.search(manual.pattern_for(without_indentation(example.text)),
                                      source), f"this is not in {marks['from']}")
        elif example.language == "sh":
            self.run_commands(example)
        elif example.language == "c":
            self.compile_c(example)
        elif example.language == "xml":
            ElementTree.fromstring(example.text)
        else:
            self.fail(f"mark this block of {example.language or 'no language'}")


def test_of(page):
    def test(self):
        for example in manual.examples(page.read_text()):
            with self.subTest(f"{page.name}:{example.line}"):
                self.follow(example)
    return test


def chosen_pages(words):
    pages = [name for name in checkout.source_files() if name.endswith(".md")]
    if words and words[0] != "--without":
        return words
    return [page for page in pages if page not in words]


if __name__ == "__main__":
    for name in chosen_pages(sys.argv[2:]):
        if manual.examples((ROOT / name).read_text()):
            setattr(Page, "test_" + re.sub(r"\W", "_", name), test_of(ROOT / name))
    unittest.main(argv=sys.argv[:1], verbosity=2)
