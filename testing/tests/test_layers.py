"""The tree keeps to its layers, and each kind of breach would be found."""

import unittest

import checkout
from layers import breaches

TREE = {name: (checkout.ROOT / name).read_text() for name in checkout.source_files()
        if name.endswith((".c", ".h"))}

BREACHES = [
    ("gcinfo/src/new.c", "#include <rigel/roots.h>"),
    ("gcinfo/src/new.c", "#include <string.h>"),
    ("gcinfo/src/new.c", "void stackwalk_scan(void);"),
    ("stackwalk/src/new.c", "#include <rigel/gc.h>"),
    ("stackwalk/src/new.c", '#include "slot_table.h"'),
    ("gc/src/new.c", "#  include <rigel/stackwalk.h>"),
    ("gc/src/new.c", "#include <rigel/gc_posix.h>"),
    ("gc/heaps/new.c", '#include "../hosts/kernel/kernel.h"'),
    ("gc/objects/new.h", "int gcinfo_live_slots();"),
    ("gc/hosts/kernel/new.c", "#include <stdio.h>"),
    ("gc/hosts/posix/new.c", '#include "../../../stackwalk/src/walk.h"'),
    ("tools/src/new.c", "#include <rigel/gc.h>"),
    ("tools/src/new.c", '#include "bits.h"'),
    ("examples/new/new.c", '#include "../../gc/src/core.h"'),
    ("bench/new/new.c", '#include "emulator.h"'),
    ("elsewhere/new.c", ""),
]


class Layers(unittest.TestCase):
    def test_the_tree_has_no_breach(self):
        self.assertGreater(len(TREE), 300)
        self.assertEqual(list(breaches(TREE)), [])

    def test_each_kind_of_breach_is_found(self):
        headers = {name: "" for name in TREE}
        for path, text in BREACHES:
            found = list(breaches(headers | {path: text}))
            self.assertEqual([breach.split()[0] for breach in found], [path], text)


if __name__ == "__main__":
    unittest.main()
