"""The C# binding agrees with the C headers, and compiles against both core libraries.

A C# name is the C one in PascalCase. ILC computes one side of each comparison, and C the other.
"""

import os
import re
import tempfile
import unittest
from pathlib import Path

import toolchain

DROPIN = Path(os.environ["RIGEL_DROPIN"])
BINDING = sorted(DROPIN.glob("*.cs"))
TEXT = "".join(path.read_text() for path in BINDING)

TYPE = re.compile(r"^    public (?:unsafe )?(struct|enum) (\w+).*?^    }", re.M | re.S)
FIELD = re.compile(r"^        public (fixed )?[\w*]+ (\w+)(?:\[\d+\])?;", re.M)
MEMBER = re.compile(r"^        (\w+)(?: = \d+)?, +// (\w+)", re.M)
IMPORT = re.compile(r'EntryPoint = "(\w+)".*?extern \S+ \w+\((.*?)\);', re.S)

CHECKER = """
#include "rigel_gc.h"
#include <stddef.h>
#include <stdio.h>
const char RGC_CHOICES = 0;
_Static_assert(RGC_ABI_THREAD == RGC_ABI_THREAD_IN_VARIABLE, "a kernel's default");
void measure(long *values);
void RhpReversePInvoke(void) {}
void RhpReversePInvokeReturn(void) {}
int main(void)
{
    static const struct { const char *name; long value; } facts[] = {%s};
    long values[sizeof facts / sizeof facts[0]];
    measure(values);
    for (size_t index = 0; index < sizeof values / sizeof values[0]; index++) {
        if (values[index] != facts[index].value) {
            printf("%%s is %%ld, and %%ld in C#\\n", facts[index].name, facts[index].value,
                   values[index]);
        }
    }
}
"""


def c_name(name):
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def facts():
    """Pairs of expressions, in C and in C#, that must be equal."""
    for match in TYPE.finditer(TEXT):
        body, kind, name = match[0], match[1], match[2]
        if kind == "enum":
            yield from ((constant, f"{name}.{member}") for member, constant in MEMBER.findall(body))
            continue
        yield f"sizeof({c_name(name)})", f"sizeof({name})"
        for is_array, field in FIELD.findall(body):
            in_c = f"(({c_name(name)} *)0)->{c_name(field)}"
            in_sharp = f"(({name}*)values)->{field}"
            yield (f"offsetof({c_name(name)}, {c_name(field)})",
                   f"(byte*){'' if is_array else '&'}{in_sharp} - (byte*)values")
            if not is_array:
                yield f"sizeof({in_c})", f"(byte*)(&{in_sharp} + 1) - (byte*)&{in_sharp}"


class Binding(unittest.TestCase):
    def test_layouts_and_constants_match(self):
        pairs = list(facts())
        self.assertGreater(len(pairs), 200)
        stores = "".join(f"values[{index}] = (long)({sharp});\n"
                         for index, (_, sharp) in enumerate(pairs))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "Measure.cs").write_text(
                "using Rigel; using System.Runtime.InteropServices; static unsafe class Layouts {"
                '[UnmanagedCallersOnly(EntryPoint = "measure")]'
                f"static void Measure(long* values) {{ {stores} }} }}")
            (folder / "check.c").write_text(CHECKER % ",".join(f'{{"{c}", {c}}}' for c, _ in pairs))
            toolchain.compile_bare([*BINDING, folder / "Measure.cs"], toolchain.Target(10),
                                   folder / "measure.o")
            toolchain.run("clang", "-fuse-ld=lld", f"-I{DROPIN}", folder / "check.c",
                          folder / "measure.o", "-o", folder / "check")
            self.assertEqual(toolchain.run(folder / "check"), "")

    def test_each_import_has_a_declaration_with_as_many_parameters(self):
        header = re.sub(r"//.*", "", (DROPIN / "rigel_gc.h").read_text())
        imports = IMPORT.findall(TEXT)
        self.assertEqual(len(imports), TEXT.count("[DllImport"))
        for name, parameters in imports:
            declaration = re.search(rf"\b{name}\(([^)]*)\);", header)
            self.assertIsNotNone(declaration, name)
            self.assertEqual(declaration[1] == "void", parameters == "", name)
            commas = re.sub(r"<.*>", "", parameters).count(",")
            self.assertEqual(declaration[1].count(","), commas, name)

    def test_it_compiles_against_the_real_core_library(self):
        corelib = toolchain.runtime_folder(toolchain.Target(10)) / "System.Private.CoreLib.dll"
        assembly = toolchain.compile_assembly("binding", BINDING,
                                              ["-target:library", f"-reference:{corelib}"])
        self.assertIn(b"stackwalk_fill", assembly.read_bytes())


if __name__ == "__main__":
    unittest.main()
