"""The drop-ins compile alone as Cosmos compiles C, and define and need what they should."""

import functools
import itertools
import os
import shutil
import tempfile
import unittest
from pathlib import Path

import toolchain

DROPIN = Path(os.environ["RIGEL_DROPIN"])
SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)

WARNINGS = "-Wall -Wextra -Werror".split()
COSMOS_FLAGS = "-O2 -fno-stack-protector -nostdinc -fno-builtin -fno-PIC -ffreestanding".split()
COSMOS_CPU_FLAGS = {
    "x64": "--target=x86_64-elf -m64 -mcmodel=kernel".split(),
    "arm64": "--target=aarch64-none-elf -march=armv8-a -mcmodel=large -mno-outline-atomics".split(),
}
MEMORY_FUNCTIONS = {"memcpy", "memmove", "memset"}
HOOKS = {f"rgc_host_{name}" for name in (
    "acquire_pages", "release_pages", "mask_interrupts", "unmask_interrupts", "interrupt_cpus",
    "yield", "nanoseconds", "panic", "allocation_failed")}

# The stock runtime's objects that hold what belongs to a collector.
COLLECTOR_OBJECTS = ("AllocFast.", "FinalizerHelpers.", "GCHelpers.", "GCMemoryHelpers.",
                     "HandleTableHelpers.", "PInvoke.", "WriteBarriers.")


@functools.cache
def compiled(name, cpu):
    """Its header is left behind: the C file must stand alone."""
    source, output = FOLDER / f"{name}.c", FOLDER / f"{name}-{cpu}.o"
    shutil.copy(DROPIN / source.name, source)
    toolchain.run("clang", *COSMOS_FLAGS, *COSMOS_CPU_FLAGS[cpu], *WARNINGS, "-c", source, "-o",
                  output)
    return output


def symbols(path, *options):
    return set(toolchain.run("llvm-nm", "--just-symbol-name", *options, path).split())


def strong_symbols(path):
    return symbols(path, "--defined-only", "--extern-only", "--no-weak")


class DropIns(unittest.TestCase):
    def test_the_walker_needs_only_the_memory_functions(self):
        for cpu in toolchain.CPUS:
            needed = symbols(compiled("rigel_stackwalk", cpu), "--undefined-only")
            self.assertEqual(needed - MEMORY_FUNCTIONS, set())

    def test_the_collector_also_needs_its_hooks(self):
        for cpu in toolchain.CPUS:
            needed = symbols(compiled("rigel_gc", cpu), "--undefined-only")
            self.assertEqual(needed - MEMORY_FUNCTIONS, HOOKS)

    def test_nothing_needs_a_place_in_the_linker_script(self):
        for name in ("rigel_stackwalk", "rigel_gc"):
            headers = toolchain.run("llvm-objdump", "--section-headers", compiled(name, "x64"))
            loaded = [row.split()[1] for row in headers.splitlines()
                      if row.endswith(("TEXT", "DATA", "BSS"))]
            self.assertIn(".text", loaded)
            for section in loaded:
                self.assertRegex(section, r"^\.(text|rodata|data|bss)\b")

    def test_no_heap_needs_an_optimiser_to_drop_a_call(self):
        output = FOLDER / "unoptimised.o"
        for compiler, heap in itertools.product(("gcc", "clang"), ("BLOCKS", "SEGMENTS", "BUMP")):
            toolchain.run(compiler, "-O0", "-fno-pic", "-fno-stack-protector", "-nostdinc",
                          "-ffreestanding", *WARNINGS, f"-DRGC_HEAP=RGC_HEAP_{heap}",
                          "-c", DROPIN / "rigel_gc.c", "-o", output)
            self.assertEqual(symbols(output, "--undefined-only") - MEMORY_FUNCTIONS - HOOKS, set())

    def test_headers_mix_with_the_standard_ones_in_either_order(self):
        standard = "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"
        ours = '#include "rigel_stackwalk.h"\n#include "rigel_gc.h"\n'
        for text in (ours + standard, standard + ours):
            (FOLDER / "user.c").write_text(text)
            for compiler in (["gcc"], ["clang"], ["clang", "-x", "c++"]):
                toolchain.run(*compiler, "-fsyntax-only", *WARNINGS, f"-I{DROPIN}",
                              FOLDER / "user.c")

    def test_a_build_without_the_lifetime_rules_refuses_handles(self):
        (FOLDER / "handle.c").write_text(
            '#include "rigel_gc.h"\nvoid *hold(rgc_heap *heap, void *object)\n'
            "{ return rgc_handle_new(heap, RGC_HANDLE_STRONG, object, NULL); }\n")
        for compiler in ("gcc", "clang"):
            command = [compiler, "-fsyntax-only", *WARNINGS, f"-I{DROPIN}", FOLDER / "handle.c"]
            toolchain.run(*command)
            with self.assertRaisesRegex(toolchain.ToolchainError, "needs -DRGC_LIFETIME=1"):
                toolchain.run(*command, "-DRGC_LIFETIME=0")

    def test_it_has_every_entry_point_of_a_collector_that_the_real_corelib_calls(self):
        target, program = toolchain.Target(10), FOLDER / "program.o"
        toolchain.compile_program([Path(__file__).with_name("UsesGC.cs")], target, program,
                                  optimize=False)
        archive = toolchain.runtime_folder(target) / "libRuntime.WorkstationGC.a"
        rows = toolchain.run("llvm-nm", "--print-file-name", "--defined-only", "--extern-only",
                             archive).splitlines()
        stock = {row.split()[-1] for row in rows
                 if row.split(":")[1].startswith(COLLECTOR_OBJECTS)}
        called = symbols(program, "--undefined-only") & stock
        ours = compiled("rigel_gc", "x64")
        self.assertGreater(len(called), 40)
        self.assertEqual(called - symbols(ours, "--defined-only"), set())
        self.assertEqual(strong_symbols(program) & strong_symbols(ours), set())


if __name__ == "__main__":
    unittest.main()
