"""Charts show their rows, and those in the manual are the ones that the kept rows give."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BENCH = Path(__file__).resolve().parents[1]
FIGURES = BENCH.parent / "docs" / "figures"


def draw(text):
    return subprocess.run([BENCH / "chart.py", "Title"], input=text, capture_output=True, text=True)


def chart_of(*rows):
    return ElementTree.fromstring(draw("\r\n\n".join(map(json.dumps, rows))).stdout)


def race(case, speedup, **more):
    return {"case": case, "peer": "peer", "speedup": speedup, **more}


class Charts(unittest.TestCase):
    def test_bars_start_at_one_on_a_logarithmic_scale(self):
        chart = chart_of(race("a", 2), race("b", 8), race("c", 0.5))
        twice, eightfold, half = ((float(bar.get("x")), float(bar.get("width")))
                                  for bar in chart.findall("{*}g/{*}rect"))
        one = float(chart.find(".//{*}line[@class='even']").get("x1"))
        self.assertEqual((twice[0], eightfold[0]), (one, one))
        self.assertAlmostEqual(sum(half), one, delta=0.2)
        self.assertAlmostEqual(half[1], twice[1], delta=0.2)
        self.assertAlmostEqual(eightfold[1], 3 * twice[1], delta=0.4)

    def test_figures_failures_and_odd_names_are_shown(self):
        chart = chart_of(race("<a&b>", 1.234, memory=0.5), {"case": "size", "bytes": 1},
                         {"case": "big", "peer": "other", "failed": "rigel"})
        words = {text.text for text in chart.findall(".//{*}text")}
        self.assertLessEqual({"<a&b>", "1.23x", "0.50x", "Against other", "rigel failed"}, words)
        self.assertNotIn("size", words)

    def test_other_input_is_refused(self):
        for text in ("", "case peer", '{"speedup": 2}', json.dumps(race("a", 0))):
            result = draw(text)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertIn("not the rows of a benchmark", result.stderr)

    def test_every_suite_can_be_recorded(self):
        with tempfile.TemporaryDirectory() as folder:
            suites = [run.parent.name for run in BENCH.glob("*/run")]
            for suite in suites:
                Path(folder, f"{suite}.jsonl").write_text(json.dumps(race("a", 2)))
            subprocess.run([BENCH / "record", "--redraw", "--folder", folder], check=True)
            self.assertCountEqual([path.stem for path in Path(folder).glob("*.svg")], suites)

    def test_the_manuals_charts_are_those_of_its_rows(self):
        with tempfile.TemporaryDirectory() as folder:
            for rows in FIGURES.glob("*.jsonl"):
                shutil.copy(rows, folder)
            subprocess.run([BENCH / "record", "--redraw", "--folder", folder], check=True)
            kept, drawn = ({path.name: path.read_text() for path in place.glob("*.svg")}
                           for place in (FIGURES, Path(folder)))
            self.assertEqual(kept, drawn, "run bench/record --redraw")


if __name__ == "__main__":
    unittest.main()
