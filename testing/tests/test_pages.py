"""The manual's links lead somewhere, and the files and C names that it mentions exist."""

import re
import unittest
from fnmatch import filter as matching

import manual
from checkout import ROOT, source_files

FILES = source_files()
PAGES = {ROOT / name: (ROOT / name).read_text() for name in FILES if name.endswith(".md")}
FOLDERS = {name.partition("/")[0] for name in FILES if "/" in name}
NAME = re.compile(r"\b(?:gcinfo|stackwalk|rgc|RIGEL)_\w*[^\W_](?![\w*.])", re.IGNORECASE)


class Pages(unittest.TestCase):
    def test_links_lead_somewhere(self):
        broken = []
        for page, text in PAGES.items():
            for link in manual.links(text):
                file, _, anchor = link.partition("#")
                target = (page.parent / file).resolve() if file else page
                if not target.exists() or (anchor and anchor not in manual.anchors(PAGES[target])):
                    broken.append(f"{page.name}: {link}")
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        self.assertEqual({f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
                         - set(manual.links(PAGES[ROOT / "README.md"])), set())

    def test_paths_exist(self):
        paths = [(page.name, span.split()[0].rstrip("/")) for page, text in PAGES.items()
                 for span in manual.code_spans(text)
                 if "/" in span and span.partition("/")[0] in FOLDERS]
        self.assertGreater(len(paths), 30)
        # A word in capitals stands for any.
        patterns = {place: re.sub(r"\b[A-Z]{2,}\b|\{.*\}", "*", place[1]) for place in paths}
        self.assertEqual([place for place, pattern in patterns.items()
                          if not matching(FILES, pattern) + matching(FILES, f"{pattern}/*")], [])

    def test_names_are_in_the_code(self):
        code = b" ".join((ROOT / name).read_bytes() for name in FILES if not name.endswith(".md"))
        known = set(re.findall(r"\w+", code.decode("ascii", "replace")))
        # The changelog also names what has been removed.
        names = {(page.name, name) for page, text in PAGES.items() if page.name != "CHANGELOG.md"
                 for span in manual.code_spans(text) for name in NAME.findall(span)}
        self.assertGreater(len(names), 100)
        self.assertEqual([(page, name) for page, name in names if name not in known], [])


if __name__ == "__main__":
    unittest.main()
