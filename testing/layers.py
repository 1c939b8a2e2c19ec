"""What each part of the tree may use, as docs/architecture.md says, and a search for breaches.

The rules hold at two levels. A file includes only the headers of its layer. And since a public
header declares a whole library, its object file takes symbols only from the sources of its layer.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter

FREESTANDING_HEADERS = {"stdbool.h", "stddef.h", "stdint.h"}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.MULTILINE)
COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A library's name, which a declaration written by hand could use without an include.
NAME = re.compile(r"\b(?:gcinfo|stackwalk|rgc)_\w+")

BASE = ("base/*",)
# The rest of base/ needs gcinfo's types.
PLAIN_BASE = ("base/assertion.h", "base/bits.h", "base/compiler.h")
GCINFO = ("gcinfo/include/*",)
WALKER = (*GCINFO, "stackwalk/include/*")
PUBLIC = (*WALKER, "gc/include/*")
CORE_FOLDERS = ("common", "objects", "pages", "barrier", "spaces", "trace", "lifetime", "cycle")
CORE_HEADERS = ("gc/include/rigel/gc.h",
                *(f"gc/include/rigel/gc_{name}.h"
                  for name in ("config", "debug", "description", "host", "lifetime", "objects",
                               "statistics")))
CORE = (*(f"gc/{folder}/*" for folder in CORE_FOLDERS), *CORE_HEADERS)
ROOT_VISITOR = "stackwalk/include/rigel/roots.h"
HOSTS = ("gc/hosts/*", "gc/include/*")
# What runs C# knows the collector by its public headers and its object model.
COLLECTOR = (*PLAIN_BASE, *PUBLIC, "gc/objects/*")
LIBRARIES = ("gcinfo/src/*", "stackwalk/src/*", *CORE)
DOTNET = ("gc/abi/*", "gc/dotnet/*")
# The assembly of gc/abi names the first three, which a host defines.
HOST_HOOKS = "rgc_current_thread|rgc_abi_thread_pointer|rgc_miss_.*|rgc_host_.*"
CORE_HOOKS = "rgc_host_.*|rgc_built_with_.*"
HEAP_DESCRIPTION = "gc/include/rigel/gc_description.h"
# Each folder of the tools, and the others that it may use.
READERS = ("support", "loader", "names", "program")
TOOL_FOLDERS = {
    "support": (),
    "loader": ("support",),
    "names": ("support", "loader"),
    "program": READERS,
    "paste": READERS,
    "process": READERS,
    "heap": (*READERS, "process"),
    "dump": (*READERS, "paste", "process", "heap"),
    "inspect": (*READERS, "process", "heap"),
}


@dataclass(frozen=True)
class Layer:
    files: tuple[str, ...]
    headers: tuple[str, ...]  # those that it may include, besides its own
    names: str = ".*"  # those of the libraries' names that it may use
    has_libc: bool = True
    # The sources whose symbols it may take, besides those that `files` and `headers` match. Unless
    # this is None, its object files also may not need each other in a cycle.
    calls: tuple[str, ...] | None = None
    hooks: str = ""  # symbols that a later layer defines for it


@dataclass(frozen=True)
class ObjectFile:
    source: str
    defined: frozenset[str]
    undefined: frozenset[str]


def one_way(folders: Mapping[str, tuple[str, ...]], headers: tuple[str, ...], names: str,
            calls: tuple[str, ...] = (), hooks: str = "") -> Iterator[Layer]:
    """A freestanding layer for each folder, which may also use the folders that it is mapped to."""
    for folder, used in folders.items():
        yield Layer((f"{folder}/*",), (*headers, *(f"{other}/*" for other in used)), names,
                    has_libc=False, calls=calls, hooks=hooks)


def below(root: str, folders: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    """Spells out a table of sub-folders, each with the names of those that it uses."""
    return {f"{root}/{folder}": tuple(f"{root}/{other}" for other in used.split())
            for folder, used in folders.items()}


GCINFO_FOLDERS = below("gcinfo/src", {"blob": "", "images": "blob"})
WALKER_FOLDERS = below("stackwalk/src", {
    "cpu": "",
    "unwind": "cpu",
    "frames": "cpu unwind",
    "cache": "cpu unwind frames",
    "walk": "cpu unwind frames cache",
    "runtime": "cpu unwind frames walk",
})
COLLECTOR_FOLDERS = below("gc", {
    "common": "",
    "objects": "",
    "pages": "common",
    "barrier": "common",
    "spaces": "common objects pages barrier",
    "trace": "common objects pages spaces",
    "lifetime": "common objects pages barrier trace",
    "cycle": "common objects pages spaces trace lifetime",
})
DOTNET_FOLDERS = below("gc", {
    "abi": "",
    "dotnet/stacks": "abi",
    "dotnet/system": "abi",
    "dotnet/exports": "abi dotnet/system",
    "hosts/kernel": "abi dotnet/stacks dotnet/system dotnet/exports",
})


# A file belongs to the first that matches it.
LAYERS = [
    Layer(("*/tests/*", "fuzz/*", "testing/*"), ("*",)),
    Layer(PLAIN_BASE, (), "", has_libc=False),
    Layer(BASE, GCINFO, "gcinfo_.*", has_libc=False),
    *one_way(GCINFO_FOLDERS, BASE + GCINFO, "gcinfo_.*"),
    Layer(("gcinfo/include/*", "gcinfo/src/status.c", "gcinfo/src/target.c"), BASE, "gcinfo_.*",
          has_libc=False, calls=()),
    Layer((ROOT_VISITOR,), (), "stackwalk_visitor", has_libc=False),
    Layer(("stackwalk/include/*",), GCINFO, "(gcinfo|stackwalk)_.*", has_libc=False),
    *one_way(WALKER_FOLDERS, BASE + WALKER, "(gcinfo|stackwalk)_.*", calls=("gcinfo/src/*",)),
    Layer(("stackwalk/src/shadow/*",), (*PLAIN_BASE, "stackwalk/include/*"), "stackwalk_.*",
          has_libc=False, calls=()),
    Layer(CORE_HEADERS, (ROOT_VISITOR,), "rgc_.*|stackwalk_visitor", has_libc=False),
    *one_way(COLLECTOR_FOLDERS, (*PLAIN_BASE, *CORE_HEADERS), "rgc_.*|stackwalk_visitor",
             hooks=CORE_HOOKS),
    *one_way(DOTNET_FOLDERS, COLLECTOR, ".*", LIBRARIES, HOST_HOOKS),
    Layer(("gc/hosts/nativeaot/*",), (*COLLECTOR, *DOTNET, "gc/hosts/posix/*"), calls=LIBRARIES),
    Layer(("gc/hosts/posix/*",), COLLECTOR + DOTNET, calls=LIBRARIES),
    Layer(HOSTS, BASE + WALKER + CORE, has_libc=False),
    Layer(("dropin/*",), PUBLIC, has_libc=False),
    *(Layer((f"tools/src/{folder}/*",),
            (*WALKER, HEAP_DESCRIPTION, *(f"tools/src/{used}/*" for used in uses)),
            "(gcinfo_|stackwalk_|rgc_descri).*") for folder, uses in TOOL_FOLDERS.items()),
    Layer(("fixtures/*",), PUBLIC),
    Layer(("examples/*",), PUBLIC),
    # A benchmark's peer is the stock runtime, which fixtures/ wraps.
    Layer(("bench/*",), PUBLIC + ("fixtures/*", "testing/seeded.h")),
]


def matches(path: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def layer_of(path: str) -> Layer | None:
    return next((layer for layer in LAYERS if matches(path, layer.files)), None)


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
        if layer := layer_of(path):
            yield from breaches_in(path, layer, tree)
        else:
            yield f"{path} is in no layer"


def symbol_breaches(objects: Sequence[ObjectFile]) -> Iterator[str]:
    """A symbol that several files define, as each heap may, must be allowed from one of them."""
    needs: dict[str, set[str]] = {}
    for user in objects:
        layer = layer_of(user.source)
        if layer is None or layer.calls is None:
            continue
        for symbol in sorted(user.undefined):
            sources = [other.source for other in objects if symbol in other.defined]
            if not sources or re.fullmatch(layer.hooks, symbol):
                continue
            allowed = {source for source in sources
                       if matches(source, layer.files + layer.headers + layer.calls)}
            needs.setdefault(user.source, set()).update(allowed)
            if not allowed:
                yield f"{user.source} takes {symbol} from {sources[0]}"
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        yield f"{' needs '.join(reversed(error.args[1]))}: a cycle"
