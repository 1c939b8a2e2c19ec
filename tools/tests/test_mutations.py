"""Randomly damaged files never cause a signal, a hang, a sanitizer report or broken JSON."""

import os
import random
import unittest
from concurrent.futures import ThreadPoolExecutor

from harness import CAPTURED, FULL_RUN, SEED, ToolTest, dump

FILES = ["net8-linux-arm64.so", "net10-linux-x64.so", "net10-kernel-x64.elf"]
ROUNDS = 3000 if FULL_RUN else 120
HEADER_SIZE = 1024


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
        chooser = random.Random(f"{SEED} {name} {round_number}")
        file = self.write(mutate(data, chooser), f"{round_number}-{name}")
        view = chooser.choice(views) + chooser.choice([[], ["--json"]])
        result = dump(file, *view)
        place = f"seed {SEED}, {name}, round {round_number}, {view[:3]}:\n{result.errors}"
        self.assertIn(result.status, (0, 1), place)
        self.assertTrue(result.status == 0 or result.errors, place)
        for line in result.errors.split("\n")[:-1]:
            self.assertTrue(line.startswith("gcinfo-dump: "), place)
        if "--json" in view:
            result.records()
        file.unlink()
        return result.status

    def test_mutations(self):
        for name in FILES:
            data = (CAPTURED / name).read_bytes()
            sites = [site["address"] for method in self.methods(CAPTURED / name)
                     for site in method["returns"]]
            views = [[], [], sites, ["--interrupted", *sites]]
            with self.subTest(name), ThreadPoolExecutor(os.cpu_count()) as pool:
                statuses = pool.map(lambda number: self.survive(name, data, views, number),
                                    range(ROUNDS))
                self.assertEqual(set(statuses), {0, 1})


if __name__ == "__main__":
    unittest.main()
