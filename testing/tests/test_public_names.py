"""Every function, enumerator, field and macro of these libraries' headers is named by a test."""

import re
import unittest
from fnmatch import fnmatchcase

import checkout
from public_names import untested_names

LIBRARIES = ["gcinfo", "stackwalk", "gc"]
# fixtures/ is what the tests share.
TESTS = ("*/tests/*", "fuzz/*", "fixtures/*")
FILES = [name for name in checkout.source_files() if name.endswith((".c", ".h", ".cpp", ".py"))]

HEADER = """
#define RIGEL_GUARD_H
enum { RGC_FLAG = 1 << 2, RGC_NEXT };
#define RGC_MACRO(x) RGC_HELPER(x)
typedef struct rgc_thing {
    int count, sizes[2];
    void (*hook)(void *context, int size);

    // Private.
    int hidden;
} rgc_thing;
bool rgc_function(rgc_thing *thing); // rgc_mentioned()

// Private.
#define RGC_HELPER(x) x

"""


def code_of(name):
    """Of a script, only the macros count, which it gives to a compiler."""
    text = (checkout.ROOT / name).read_text()
    return " ".join(re.findall(r"RGC_\w+", text)) if name.endswith(".py") else text


def texts(*patterns):
    return [code_of(name) for name in FILES
            if any(fnmatchcase(name, pattern) for pattern in patterns)]


class PublicNames(unittest.TestCase):
    def test_each_is_named_by_a_test(self):
        self.maxDiff = None
        for library in LIBRARIES:
            headers = texts(f"{library}/include/rigel/*.h")
            self.assertGreater(len(headers), 3)
            with self.subTest(library):
                self.assertEqual(untested_names(headers, texts(*TESTS)), [])

    def test_each_kind_of_name_is_looked_for(self):
        self.assertEqual(untested_names([HEADER], ["// RGC_FLAG", "int count;"]),
                         ["RGC_FLAG", "RGC_MACRO", "RGC_NEXT", "rgc_function", "rgc_thing.count",
                          "rgc_thing.hook", "rgc_thing.sizes"])
        test = "RGC_MACRO(RGC_FLAG, RGC_NEXT); rgc_function({.count = t->sizes[0], .hook = 0});"
        self.assertEqual(untested_names([HEADER], [test]), [])


if __name__ == "__main__":
    unittest.main()
