"""Asks print_rules for our frame rules."""

import subprocess
from collections import namedtuple

# `saves` maps a register's name to its offset from the CFA, as text.
Rule = namedtuple("Rule", "base offset saves")


def output_of(*command, text_in=None):
    return subprocess.run(command, input=text_in, check=True, stdout=subprocess.PIPE,
                          text=True).stdout


def our_rules(printer, path, mode, addresses):
    """Yields a Rule, or the text of an error, for each address."""
    text = output_of(printer, path, mode, text_in="\n".join(f"{at:x}" for at in addresses))
    lines = text.splitlines()
    assert len(lines) == len(addresses)
    for line in lines:
        base, offset, *saves = line.split()
        yield line if base == "!" else Rule(base, int(offset), dict(s.split("=") for s in saves))
