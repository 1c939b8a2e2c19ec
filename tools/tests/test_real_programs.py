"""Microsoft's own `ilc`: every call that llvm-objdump sees, with the stock decoder's answer."""

import subprocess
import unittest

import stock_link
import toolchain
from harness import FAST, FULL_RUN, ToolTest, objdump_returns, transcript_answer
from toolchain import Target

TARGETS = [Target(10)]
if FULL_RUN:
    TARGETS += [Target(8), Target(9), Target(11), Target(10, "arm64")]


class RealPrograms(ToolTest):
    def check_compiler(self, target):
        file = toolchain.compiler_folder(target.release, target.cpu) / "ilc"
        image, *methods = self.succeed(file, "--json", tool=FAST).records()
        sites = {int(site["address"], 16): transcript_answer(site, method, target.cpu)
                 for method in methods for site in method["returns"]}
        self.assertGreater(len(sites), 100_000)

        calls = objdump_returns(file, image, methods)
        self.assertEqual(calls - sites.keys(), set())
        self.assertLessEqual({sites[address].split()[0] for address in sites.keys() - calls},
                             {"safepoint"} if target.release == 8 else set())

        stock = subprocess.run([*stock_link.link_print_stock(target, self.scratch), file, "-"],
                               input="".join(f"{address:#x}\n" for address in sites), text=True,
                               capture_output=True, check=True)
        for (address, ours), theirs in zip(sites.items(), stock.stdout.splitlines(), strict=True):
            self.assertEqual(ours, theirs, hex(address))

    def test_compilers(self):
        for target in TARGETS:
            with self.subTest(str(target)):
                self.check_compiler(target)


if __name__ == "__main__":
    unittest.main()
