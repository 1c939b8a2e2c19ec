"""Reads the manual's pages: their examples, links and names. docs/contributing.md has the rules."""

import re
import textwrap
from dataclasses import dataclass

MARK = re.compile(r"^ *<!-- (file|from|given|not run): (.+?) -->\n", re.MULTILINE)
BLOCK = re.compile(
    r"(?P<marks>(?:^ *<!-- .* -->\n+)*)"
    r"(?:^ *```(?P<language>.*)\n(?P<fenced>(?:.*\n)*?) *```$"
    r"|(?<=\n\n)(?P<indented>^    .*\n(?:\n*    .*\n)*))", re.MULTILINE)
PROMPT = "$ "
ANYTHING = "..."


@dataclass(frozen=True)
class Example:
    line: int
    language: str
    text: str
    marks: dict[str, str]

    def has_prompts(self) -> bool:
        return self.text.startswith(PROMPT)

    def commands(self) -> list[str]:
        lines = self.text.replace("\\\n", "").splitlines()
        if not self.has_prompts():
            return [line for line in lines if line]
        return [line.removeprefix(PROMPT) for line in lines if line.startswith(PROMPT)]

    def output(self) -> str:
        lines = self.text.replace("\\\n", "").splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith(PROMPT))


def examples(page: str) -> list[Example]:
    return [Example(page.count("\n", 0, match.end("marks")) + 1,
                    "sh" if match["indented"] else match["language"].strip(),
                    textwrap.dedent(match["indented"] or match["fenced"]),
                    dict(MARK.findall(match["marks"])))
            for match in BLOCK.finditer(page)]


def pattern_for(shown: str) -> str:
    """A line of three dots stands for any lines, and three dots within a line for any text."""
    return "".join(r"(?:.*\n)*?" if line.strip() == ANYTHING else
                   ".*".join(map(re.escape, line.split(ANYTHING))) + r"\n"
                   for line in shown.splitlines())


def prose(page: str) -> str:
    return BLOCK.sub("", page)


def code_spans(page: str) -> list[str]:
    return re.findall(r"(?<!`)`([^`\n]+)`(?!`)", prose(page))


def links(page: str) -> list[str]:
    """Those that stay inside the tree."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]+`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page: str) -> set[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}
