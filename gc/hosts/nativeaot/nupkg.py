#!/usr/bin/env python3
"""Usage: nupkg.py OBJECTS FOLDER

Packs package/ and the objects that Meson has left in the folder OBJECTS, one for each CPU, as
FOLDER/Rigel.GC.<version>.nupkg. It needs no .NET.
"""

import re
import sys
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PACKAGE = HERE / "package"
CPUS = ("x64", "arm64")

CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
{}</Types>
"""


def version() -> str:
    return str(re.findall(r"\bversion: '([^']+)'", (ROOT / "meson.build").read_text())[0])


def collector_object(objects: Path, cpu: str) -> Path:
    """The object that a program links ahead of the runtime."""
    return objects / f"rigel-gc-{cpu}.o"


def pack(objects: Path, folder: Path, package_version: str) -> Path:
    nuspec = (HERE / "Rigel.GC.nuspec").read_text().replace("$version$", package_version)
    files = {
        "Rigel.GC.nuspec": nuspec.encode(),
        "README.md": (ROOT / "docs" / "stock-programs.md").read_bytes(),
        **{f"buildTransitive/{path.relative_to(PACKAGE)}": path.read_bytes()
           for path in sorted(PACKAGE.rglob("*.*"))},
        **{f"buildTransitive/linux-{cpu}/rigel-gc.o": collector_object(objects, cpu).read_bytes()
           for cpu in CPUS},
    }
    extensions = sorted({name.rpartition(".")[2] for name in files})
    files["[Content_Types].xml"] = CONTENT_TYPES.format("".join(
        f'  <Default Extension="{extension}" ContentType="application/octet" />\n'
        for extension in extensions)).encode()
    folder.mkdir(parents=True, exist_ok=True)
    package = folder / f"Rigel.GC.{package_version}.nupkg"
    with zipfile.ZipFile(package, "w") as archive:
        for name, content in files.items():
            # With no date, the same sources give the same package.
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return package


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        print(pack(Path(sys.argv[1]), Path(sys.argv[2]), version()))
    except OSError as error:
        sys.exit(f"nupkg.py: {error}")
