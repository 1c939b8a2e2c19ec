#!/usr/bin/env python3
"""Usage: bench/run SUITE --json | bench/chart.py TITLE >chart.svg

Draws a panel for each peer and a bar for each case. Bars start at 1x on one logarithmic scale, so
twice as fast and half as fast are equally long.
"""

import html
import json
import math
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]

# In pixels.
MARGIN = 16
TITLE_HEIGHT = 48
PANEL_WIDTH = 420
PANEL_HEAD_HEIGHT = 28
AXIS_HEIGHT = 34
LINE_HEIGHT = 20
BAR_HEIGHT = 13
CHARACTER_WIDTH = 7
NUMBER_WIDTH = 60
PANELS_ACROSS = 2
MOST_TICKS = 6

# The chart brings its own background, as a page's theme need not be the system's.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 15px; font-weight: bold } .strong { font-weight: bold } .faint { fill: #59636e }
.card { fill: #fff; stroke: #d1d9e0 } .grid { stroke: #d1d9e0 } .even { stroke: #59636e }
.faster { fill: #2f7ed8 } .slower { fill: #d9730d }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .faint { fill: #9198a1 }
  .card { fill: #0d1117; stroke: #3d444d } .grid { stroke: #3d444d } .even { stroke: #9198a1 }
}
"""


@dataclass(frozen=True)
class Scale:
    """Powers of two, from `low` to `high`, laid out from `left` to `right`."""

    low: int
    high: int
    left: float
    right: float

    def place(self, ratio: float) -> float:
        share = (math.log2(ratio) - self.low) / (self.high - self.low)
        return round(self.left + share * (self.right - self.left), 1)

    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low + 1) / MOST_TICKS)
        return [2.0**power for power in range(self.low, self.high + 1) if power % step == 0]


def scale_for(rows: list[Row]) -> Scale:
    powers = [math.log2(row["speedup"]) for row in rows if "speedup" in row]
    label_width = CHARACTER_WIDTH * max(len(row["case"]) for row in rows) + MARGIN
    numbers = 2 if any("memory" in row for row in rows) else 1
    return Scale(math.floor(min([0, *powers])), math.ceil(max([1, *powers])),
                 min(label_width, PANEL_WIDTH / 2), PANEL_WIDTH - numbers * NUMBER_WIDTH - MARGIN)


def ratio_text(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio < 10 else f"{ratio:.1f}x" if ratio < 100 else f"{ratio:.0f}x"


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    return (f'<text x="{x}" y="{y}" class="{style}" text-anchor="{anchor}">'
            f"{html.escape(words)}</text>")


def draw_row(row: Row, scale: Scale, y: float) -> Iterator[str]:
    style = "strong" if row["case"].endswith("geomean") else ""
    yield text(0, y, row["case"], style)
    if "failed" in row:
        yield text(scale.place(1) + CHARACTER_WIDTH, y, f"{row['failed']} failed", "faint")
        return
    start, end = sorted((scale.place(1), scale.place(row["speedup"])))
    yield (f'<rect x="{start}" y="{y - BAR_HEIGHT + 2}" width="{end - start:.1f}" '
           f'height="{BAR_HEIGHT}" class="{"faster" if row["speedup"] >= 1 else "slower"}"/>')
    yield text(scale.right + NUMBER_WIDTH, y, ratio_text(row["speedup"]), style, "end")
    if "memory" in row:
        yield text(scale.right + 2 * NUMBER_WIDTH, y, ratio_text(row["memory"]), "faint", "end")


def panel_height(rows: list[Row]) -> int:
    return PANEL_HEAD_HEIGHT + LINE_HEIGHT * len(rows) + AXIS_HEIGHT


def draw_panel(rows: list[Row], scale: Scale) -> Iterator[str]:
    yield text(0, LINE_HEIGHT, f"Against {rows[0]['peer']}", "strong")
    yield text(scale.right + NUMBER_WIDTH, LINE_HEIGHT, "speed", "faint", "end")
    if any("memory" in row for row in rows):
        yield text(scale.right + 2 * NUMBER_WIDTH, LINE_HEIGHT, "memory", "faint", "end")
    bottom = panel_height(rows) - AXIS_HEIGHT + LINE_HEIGHT - BAR_HEIGHT
    for tick in scale.ticks():
        x = scale.place(tick)
        yield (f'<line x1="{x}" x2="{x}" y1="{PANEL_HEAD_HEIGHT}" y2="{bottom}" '
               f'class="{"even" if tick == 1 else "grid"}"/>')
        yield text(x, bottom + BAR_HEIGHT, f"{tick:g}x", "faint", "middle")
    for number, row in enumerate(rows, 1):
        yield from draw_row(row, scale, PANEL_HEAD_HEIGHT + LINE_HEIGHT * number)


def draw(title: str, all_rows: Iterable[Row]) -> str:
    """Leaves out the rows that are no race, such as sizes."""
    rows = [row for row in all_rows if "speedup" in row or "failed" in row]
    if not rows:
        raise ValueError("no row has a speed-up")
    peers = dict.fromkeys(row["peer"] for row in rows)
    panels = [[row for row in rows if row["peer"] == peer] for peer in peers]
    scale = scale_for(rows)
    columns = [TITLE_HEIGHT] * min(len(panels), PANELS_ACROSS)
    body: list[str] = []
    for panel in panels:
        shortest = columns.index(min(columns))
        x = MARGIN + shortest * (PANEL_WIDTH + MARGIN)
        body += [f'<g transform="translate({x} {columns[shortest]})">',
                 *draw_panel(panel, scale), "</g>"]
        columns[shortest] += panel_height(panel)
    width, height = MARGIN + len(columns) * (PANEL_WIDTH + MARGIN), max(columns)
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img">',
        f"<title>{html.escape(title)}</title>", f"<style>{STYLE}</style>",
        f'<rect x="0.5" y="0.5" width="{width - 1}" height="{height - 1}" rx="6" class="card"/>',
        text(MARGIN, TITLE_HEIGHT / 2, title, "title"),
        text(MARGIN, TITLE_HEIGHT - 6, "Rigel over its peer. Further right is faster.", "faint"),
        *body, "</svg>\n"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        print(draw(sys.argv[1], (json.loads(line) for line in sys.stdin if line.strip())), end="")
    except (ValueError, KeyError, TypeError) as error:
        sys.exit(f"chart.py: not the rows of a benchmark: {error}")
