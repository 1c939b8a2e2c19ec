"""Randomly damaged files never cause a signal, a hang, a sanitizer report or broken JSON."""

import os
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

import foreign
from harness import CAPTURED, FULL_RUN, SEED, ToolTest, dump, object_of
from toolchain import Target, run

FILES = ["net8-linux-arm64.so", "net10-linux-x64.so", "net10-kernel-x64.elf",
         "net8-windows-arm64.dll", "net10-windows-x64.dll", "net9-osx-x64.dylib",
         "net11-osx-arm64.dylib", "net8-linux-x64.o", "net10-windows-x64.o",
         "net11-windows-arm64.o", "net8-osx-x64.o", "net10-osx-arm64.o"]
VIEWS = [[], ["-d", "--details"], ["--verify"], ["--stats"]]
ROUNDS = 1000 if FULL_RUN else 60
HEADER_SIZE = 1024
DAMAGED = object()


def mutate(data, chooser):
    """Changes a few bytes in one neighbourhood, most often among the headers at either end."""
    data = bytearray(data)
    used = chooser.choice([position for position in chooser.choices(range(len(data)), k=64)
                           if data[position]] or [0])
    center = chooser.choice([chooser.randrange(HEADER_SIZE), used, used, used,
                             len(data) - 1 - chooser.randrange(HEADER_SIZE)])
    for _ in range(chooser.randint(1, 8)):
        position = (center + chooser.randrange(-48, 48)) % len(data)
        data[position] = chooser.choice([0, 0x7f, 0x80, 0xff, chooser.randrange(256),
                                         data[position] ^ 1 << chooser.randrange(8)])
    return data


class Mutations(ToolTest):
    def survive(self, name, data, views, round_number):
        """Each view is a command line."""
        chooser = random.Random(f"{SEED} {name} {round_number}")
        file = self.write(mutate(data, chooser), f"{round_number}-{name}")
        view = chooser.choice(views) + chooser.choice([[], ["--json"]])
        result = dump(*(file if word is DAMAGED else word for word in view))
        place = f"seed {SEED}, {name}, round {round_number}, {view[1:4]}:\n{result.errors}"
        self.assertIn(result.status, (0, 1), place)
        self.assertTrue(result.status == 0 or result.errors, place)
        for line in result.errors.split("\n")[:-1]:
            self.assertTrue(line.startswith("gcinfo-dump: "), place)
        if "--json" in view:
            result.records()
        file.unlink()
        return result.status

    def survive_all(self, name, data, views):
        with self.subTest(name), ThreadPoolExecutor(os.cpu_count()) as pool:
            statuses = pool.map(lambda number: self.survive(name, data, views, number),
                                range(ROUNDS))
            self.assertIn(0, list(statuses))

    def test_images_and_objects(self):
        for name in FILES:
            data = (CAPTURED / name).read_bytes()
            sites = [site["address"] for method in self.methods(CAPTURED / name)
                     for site in method["returns"]]
            views = [[DAMAGED, *view] for view in (*VIEWS, sites, ["--interrupted", *sites])]
            self.survive_all(name, data, views)

    def test_debug_and_universal_files(self):
        target = Target(10, "x64", "windows")
        foreign.link_pe(object_of(target), target, self.scratch / "app.dll", "/debug")
        self.survive_all("pdb", (self.scratch / "app.pdb").read_bytes(),
                         [[self.scratch / "app.dll", "--debug-file", DAMAGED]])
        run("llvm-lipo-19", "-create", *CAPTURED.glob("net10-osx-*.dylib"), "-output",
            self.scratch / "universal")
        self.survive_all("universal", (self.scratch / "universal").read_bytes(), [[DAMAGED]])


if __name__ == "__main__":
    unittest.main()
