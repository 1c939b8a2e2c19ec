"""Finds the names in a library's public headers that no test has.

A name counts as tested if a test's code has it as a word, and a field if it follows `.` or `->`.
That is a floor, and no proof: it shows that nobody has forgotten a name altogether. A header marks
what is not for users with a comment that starts with "Private".
"""

import re
from collections.abc import Iterable, Iterator

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A macro other than an include guard, or a function. Both start a line.
DEFINED = re.compile(r"^(?:#define (?!\w+_H$)|(?!typedef|_Static)\w[^(\n]*[ *](?=\w+\())(\w+)",
                     re.MULTILINE)
ENUMERATION = re.compile(r"\benum \w* ?\{(.*?)\}", re.DOTALL)
ENUMERATOR = re.compile(r"(?:^|,)\s*(\w+)\s*(?=[=,]|$)")
# An enumerator that a list macro makes.
LISTED = re.compile(r"\bX\(([A-Z]\w+),")
STRUCTURE = re.compile(r"^typedef (?:struct|union)[^;{]*\{$(.*?)^\} (\w+);", re.M | re.DOTALL)
FIELD = re.compile(r"\(\*(\w+)\)\([^;]*;|(\w+)(?:\[[^]]*\])*[,;]")
# After such a comment: the rest of a structure, a paragraph, or a section of the header.
PRIVATE = re.compile(r"^ +// Private.*?(?=^\})|^// Private.*?\n\n|^// --- Private.*?(?=^// ---)",
                     re.MULTILINE | re.DOTALL)


def public_names(header: str) -> Iterator[str]:
    """Functions, enumerators and macros by their names, and fields as TYPE.FIELD."""
    code = COMMENT.sub("", PRIVATE.sub("", header))
    yield from DEFINED.findall(code)
    for body in ENUMERATION.findall(code):
        yield from ENUMERATOR.findall(body)
    yield from LISTED.findall(code)
    for body, structure in STRUCTURE.findall(code):
        yield from (f"{structure}.{pointer or plain}" for pointer, plain in FIELD.findall(body))


def untested_names(headers: Iterable[str], tests: Iterable[str]) -> list[str]:
    code = COMMENT.sub("", "\n".join(tests))
    words = set(re.findall(r"\w+", code))
    fields = set(re.findall(r"(?:\.|->)(\w+)", code))
    names = {name for header in headers for name in public_names(header)}
    return sorted(name for name in names
                  if name.rpartition(".")[2] not in (fields if "." in name else words))
