"""Options, exit statuses and colour."""

import os
import pty
import re
import subprocess
import unittest
from pathlib import Path

from harness import SAMPLE, SANITIZED, SANITIZED_HEAP, ToolTest, dump
from toolchain import run

TOOLS = Path(__file__).resolve().parents[1]


class CommandLine(ToolTest):
    def names(self, *arguments):
        return [method["name"] for method in self.methods(SAMPLE, *arguments)]

    def test_help_and_version(self):
        self.assertIn("Examples:", self.succeed("--help").output)
        self.assertRegex(self.succeed("--version").output, r"\Agcinfo-dump .* \d+\.\d+\.\d+\n\Z")

    def test_the_manual_and_the_completion_have_every_option(self):
        for command, tool in (("gcinfo-dump", SANITIZED), ("rigel-heap", SANITIZED_HEAP)):
            options = set(re.findall(r"--[a-z-]+", self.succeed("--help", tool=tool).output))
            self.assertEqual(run("mandoc", "-Tlint", "-Wwarning", TOOLS / f"{command}.1"), "")
            manual = re.sub(".\b", "", run("mandoc", "-Tascii", TOOLS / f"{command}.1"))
            self.assertEqual(set(re.findall(r"--[a-z-]+", manual)), options)
            self.assertEqual(set(self.complete("--", command=command)), options)
        self.assertEqual(self.complete("app", "core", "ha", command="rigel-heap"), ["handles"])
        self.assertEqual(self.complete("--arch", "a"), ["arm64"])
        self.assertIn("net9-osx-x64", self.complete("--target", "net9"))
        self.assertEqual(self.complete("-d", f"{SAMPLE.with_suffix('')}.e"),
                         [str(SAMPLE.with_suffix(".expected"))])

    def complete(self, *words, command="gcinfo-dump"):
        script = '''. /usr/share/bash-completion/bash_completion; . "$0"
            COMP_WORDS=(tool "$@") COMP_CWORD=$# COMP_LINE="tool $*"
            COMP_POINT=${#COMP_LINE}
            ''' + f'_{command.replace("-", "_")}; echo "${{COMPREPLY[@]}}"'
        return run("bash", "-c", script, TOOLS / f"{command}.bash", *words).split()

    def test_wrong_usage(self):
        for arguments, cause in (([], "no file"), (["--nonsense"], "--nonsense"), (["-xh"], "-x"),
                                 ([SAMPLE, "-m"], "-m needs"), ([SAMPLE, "-m", "a", "1"], "either"),
                                 ([SAMPLE, "--interrupted"], "need an address"),
                                 ([SAMPLE, "--color=maybe"], "maybe"),
                                 ([SAMPLE, "--verify", "-d"], "no other view"),
                                 ([SAMPLE, "--load-address=x", "1"], "not a hexadecimal"),
                                 ([SAMPLE, "--target=net7"], "net7")):
            with self.subTest(arguments):
                result = dump(*arguments)
                self.assertEqual((result.status, result.output), (2, ""))
                self.assertRegex(result.errors, rf"\Agcinfo-dump: .*{cause}.*\n\Z")

    def test_wrong_usage_of_rigel_heap(self):
        for arguments, cause in (([], "a program and its core"), ([SAMPLE, "c", "tips"], "tips"),
                                 ([SAMPLE, "c", "paths"], "a type or an address"),
                                 ([SAMPLE, "c", "locks", "x"], "no argument"),
                                 ([SAMPLE, "c", "-n", "few"], "few"),
                                 ([SAMPLE, "c", "--counts-only"], "types")):
            result = dump(*arguments, tool=SANITIZED_HEAP)
            self.assertEqual((result.status, result.output), (2, ""))
            self.assertRegex(result.errors, rf"\Arigel-heap: .*{cause}.*\n\Z")

    def test_patterns(self):
        self.assertEqual(self.names("-m", "roots__unoptimised"),
                         ["app_Roots__Unoptimised", "app_Roots__UnoptimisedCalls"])
        self.assertEqual(self.names("-m", "*__Unoptimised"), ["app_Roots__Unoptimised"])
        self.assertEqual(self.names("-m", "Roots__Tree", "-m", "app_Roots__Le?f"),
                         ["app_Roots__Leaf", "app_Roots__Tree"])
        result = dump(SAMPLE, "-m", "absent")
        self.assertEqual(result.status, 1)
        self.assertIn("no method's name matches", result.errors)

    def on_terminal(self, *arguments, **environment):
        leader, follower = pty.openpty()
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        subprocess.run([SANITIZED, SAMPLE, "-m", "Roots__Tree", *arguments], stdout=follower,
                       env=inherited | environment, check=True)
        os.close(follower)
        with open(leader, "rb", buffering=0) as terminal:
            return terminal.read(4096).decode()

    def test_colour_only_on_a_terminal(self):
        self.assertIn("\033[", self.on_terminal())
        self.assertNotIn("\033", self.on_terminal(NO_COLOR="1"))
        self.assertNotIn("\033", self.on_terminal("--json"))
        self.assertNotIn("\033", self.succeed(SAMPLE).output)
        self.assertIn("\033[", self.succeed(SAMPLE, "--color=always").output)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            result = subprocess.run([SANITIZED, SAMPLE], stdout=full, stderr=subprocess.PIPE)
        self.assertEqual(result.returncode, 1)
        self.assertIn(b"No space left", result.stderr)

    def test_a_name_cannot_control_the_terminal_or_break_json(self):
        original = b"app_Roots__StackArguments"
        hostile = '\033[2J"\\\n\x9b\u202eé'.encode() + b"\xff\xc0\xaf\xed\xa0\x80"
        file = self.write(SAMPLE.read_bytes().replace(original, hostile.ljust(len(original), b"_")),
                          "\033file")
        self.assertEqual(self.methods(file, "-m", "[2J")[0]["name"].rstrip("_"),
                         '\033[2J"\\\n\x9b\u202eé' + "\ufffd" * 6)
        for arguments in ([], ["--json"], ["0"]):
            result = dump(file, *arguments)
            self.assertNotRegex(result.output + result.errors, "[\033\x9b\u202e]")
        self.assertIn(r'\x1b[2J"\\x0a\xc2\x9b\xe2\x80\xaeé\xff', self.succeed(file).output)


if __name__ == "__main__":
    unittest.main()
