"""Usage: test_layers.py BUILD LIBRARY...

The tree keeps to its layers, and so do the object files of these static libraries. Each kind of
breach would be found.
"""

import json
import subprocess
import sys
import unittest
from pathlib import Path

import checkout
from layers import ObjectFile, breaches, symbol_breaches

BUILD = Path(sys.argv[1])
LIBRARIES = [(BUILD / name).resolve() for name in sys.argv[2:]]
TREE = {name: (checkout.ROOT / name).read_text() for name in checkout.source_files()
        if name.endswith((".c", ".h"))}

BREACHES = [
    ("gcinfo/src/blob/new.c", "#include <rigel/roots.h>"),
    ("gcinfo/src/blob/new.c", "#include <string.h>"),
    ("gcinfo/src/blob/new.c", "void stackwalk_scan(void);"),
    ("gcinfo/src/blob/new.c", '#include "../images/format.h"'),
    ("stackwalk/src/walk/new.c", "#include <rigel/gc.h>"),
    ("stackwalk/src/walk/new.c", '#include "slot_table.h"'),
    ("stackwalk/src/unwind/new.c", '#include "../frames/state.h"'),
    ("stackwalk/src/elsewhere/new.c", ""),
    ("gc/cycle/new.c", "#  include <rigel/stackwalk.h>"),
    ("gc/cycle/new.c", "#include <rigel/gc_posix.h>"),
    ("gc/spaces/new.c", '#include "../hosts/kernel/state.h"'),
    ("gc/spaces/new.c", '#include "../trace/tracer.h"'),
    ("gc/lifetime/new.c", '#include "../cycle/heap.h"'),
    ("gc/objects/new.h", "int gcinfo_live_slots();"),
    ("gc/hosts/kernel/new.c", "#include <stdio.h>"),
    ("gc/hosts/posix/new.c", '#include "../../../stackwalk/src/frames/state.h"'),
    ("tools/src/dump/new.c", "#include <rigel/gc.h>"),
    ("tools/src/loader/new.c", '#include "names/names.h"'),
    ("tools/src/dump/new.c", '#include "bits.h"'),
    ("examples/new/new.c", '#include "../../gc/cycle/heap.h"'),
    ("bench/new/new.c", '#include "emulator.h"'),
    ("elsewhere/new.c", ""),
]

# A file, a symbol that it must not take, and the words of the complaint.
SYMBOL_BREACHES = [
    ("gcinfo/src/blob/live.c", "gcinfo_find_method", "takes"),
    ("stackwalk/src/frames/caller.c", "stackwalk_begin", "takes"),
    ("stackwalk/src/shadow/shadow.c", "gcinfo_live_slots", "takes"),
    ("stackwalk/src/frames/caller.c", "stackwalk_step_managed", "a cycle"),
    ("gc/spaces/blocks/sweep.c", "rgc_get_budget", "takes"),
    ("gc/trace/tracer.c", "rgc_finish_marking", "a cycle"),
    ("gc/dotnet/system/history.c", "rgc_kernel_heap", "takes"),
    ("gc/hosts/kernel/rest.c", "rgc_kernel_at_rest", "a cycle"),
]


def symbols(path, option):
    return frozenset(subprocess.run(["nm", "--extern-only", "--just-symbols", option, path],
                                    check=True, stdout=subprocess.PIPE, text=True).stdout.split())


def object_files():
    """Meson keeps a library's objects in a folder that has its name and `.p`."""
    for command in json.loads((BUILD / "compile_commands.json").read_text()):
        output = (BUILD / command["output"]).resolve()
        if output.parent.with_suffix("") in LIBRARIES:
            source = (BUILD / command["file"]).resolve().relative_to(checkout.ROOT)
            yield ObjectFile(str(source), symbols(output, "--defined-only"),
                             symbols(output, "--undefined-only"))


OBJECTS = list(object_files())


class Layers(unittest.TestCase):
    def test_the_tree_has_no_breach(self):
        self.assertGreater(len(TREE), 300)
        self.assertEqual(list(breaches(TREE)), [])

    def test_each_kind_of_breach_is_found(self):
        headers = {name: "" for name in TREE}
        for path, text in BREACHES:
            found = list(breaches(headers | {path: text}))
            self.assertEqual([breach.split()[0] for breach in found], [path], text)

    def test_the_object_files_have_no_breach(self):
        self.assertGreater(len(OBJECTS), 40)
        self.assertEqual(list(symbol_breaches(OBJECTS)), [])

    def test_each_kind_of_breach_by_a_symbol_is_found(self):
        for path, symbol, words in SYMBOL_BREACHES:
            added = ObjectFile(path, frozenset(), frozenset([symbol]))
            found = list(symbol_breaches([*OBJECTS, added]))
            self.assertEqual(len(found), 1, symbol)
            self.assertIn(path, found[0])
            self.assertIn(words, found[0])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
