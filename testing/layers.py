"""What each part of the tree may use, as docs/architecture.md says, and a search for breaches."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

FREESTANDING_HEADERS = {"stdbool.h", "stddef.h", "stdint.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.MULTILINE)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A library's name, which a declaration written by hand could use without an include.
NAME = re.compile(r"\b(?:gcinfo|stackwalk|rgc)_\w+")

BASE = ("base/*",)
GCINFO = ("gcinfo/include/*",)
WALKER = (*GCINFO, "stackwalk/include/*")
PUBLIC = (*WALKER, "gc/include/*")
# The one reader of unwind tables serves both libraries.
TABLE_READERS = tuple(f"gcinfo/src/{name}.h"
                      for name in ("common", "byte_reader", "usual_fde", "look_ahead"))
CORE = ("gc/src/*", "gc/heaps/*", "gc/objects/*", "gc/include/rigel/gc.h",
        *(f"gc/include/rigel/gc_{name}.h"
          for name in ("config", "debug", "host", "lifetime", "objects", "statistics")))
ROOT_VISITOR = "stackwalk/include/rigel/roots.h"
HOSTS = ("gc/abi/*", "gc/hosts/*", "gc/include/*")


@dataclass(frozen=True)
class Layer:
    files: tuple[str, ...]
    headers: tuple[str, ...]  # those that it may include, besides its own
    names: str = ".*"  # those of the libraries' names that it may use
    has_libc: bool = True


# A file belongs to the first that matches it.
LAYERS = [
    Layer(("*/tests/*", "fuzz/*", "testing/*"), ("*",)),
    Layer(BASE, (), "", has_libc=False),
    Layer(("gcinfo/*",), BASE, "gcinfo_.*", has_libc=False),
    Layer((ROOT_VISITOR,), (), "stackwalk_visitor", has_libc=False),
    Layer(("stackwalk/*",), BASE + GCINFO + TABLE_READERS, "(gcinfo|stackwalk)_.*",
          has_libc=False),
    Layer(CORE, (*BASE, ROOT_VISITOR), "rgc_.*|stackwalk_visitor", has_libc=False),
    Layer(("gc/hosts/posix/*", "gc/hosts/nativeaot/*"), BASE + PUBLIC + CORE + ("gc/abi/*",)),
    Layer(HOSTS, BASE + WALKER + CORE, has_libc=False),
    Layer(("dropin/*",), PUBLIC, has_libc=False),
    Layer(("tools/*",), WALKER, "(gcinfo|stackwalk)_.*"),
    Layer(("fixtures/*",), PUBLIC),
    Layer(("examples/*",), PUBLIC),
    # A benchmark's peer is the stock runtime, which fixtures/ wraps.
    Layer(("bench/*",), PUBLIC + ("fixtures/*", "testing/seeded.h")),
]


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def headers_named(name: str, includer: str, tree: Mapping[str, str]) -> list[str]:
    """Every file of the tree that some include path would give for the name."""
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), name))
    return [beside] if beside in tree else [path for path in tree if path.endswith(f"/{name}")]


def breaches_in(path: str, layer: Layer, tree: Mapping[str, str]) -> Iterator[str]:
    code = COMMENT.sub("", tree[path])
    for bracket, name in INCLUDE.findall(code):
        is_ours = bracket == '"' or name.startswith("rigel/")
        if headers := headers_named(name, path, tree) if is_ours else []:
            if not any(matches(header, layer.files + layer.headers) for header in headers):
                yield f"{path} includes {headers[0]}"
        elif not layer.has_libc and name not in FREESTANDING_HEADERS:
            yield f"{path} includes {name}, but is freestanding"
    for name in sorted(set(NAME.findall(INCLUDE.sub("", code)))):
        if not re.fullmatch(layer.names, name):
            yield f"{path} uses {name}"


def breaches(tree: Mapping[str, str]) -> Iterator[str]:
    """`tree` gives the text of each C file and header."""
    for path in tree:
        if layer := next((layer for layer in LAYERS if matches(path, layer.files)), None):
            yield from breaches_in(path, layer, tree)
        else:
            yield f"{path} is in no layer"
