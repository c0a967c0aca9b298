"""How many of the BPMN files in a folder are drawn, and how long the largest allowed model takes."""

import argparse
from collections import Counter
from pathlib import Path

from app.bpmn.comparison import compare
from app.bpmn.drawing import draw
from app.bpmn.reading import MAX_ELEMENTS, read_model
from app.errors import VariantryError
from benchmarks.support.report import print_table, seconds
from tests.bpmn.files import chain


def outcome(file):
    try:
        return "drawn" if draw(read_model(file.read_bytes()), {}) else "without coordinates"
    except VariantryError:
        return "refused"


def show(*files):
    old, new = map(read_model, files)
    found = compare(old, new)
    return draw(old, found.marks_before), draw(new, found.marks_after)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=Path(__file__).parents[1] / "examples")
    print_table(["Files", "Count"], Counter(map(outcome, parser.parse_args().folder.rglob("*.bpmn"))).most_common())
    rows = []
    for steps in (50, MAX_ELEMENTS // 2):
        names = [f"Step {number}" for number in range(steps)]
        rows.append((steps, f"{seconds(show, chain(*names), chain(*names[::2], prefix='other')):.2f} s"))
    print_table(["Steps", "Reading, comparing and drawing a pair"], rows)


if __name__ == "__main__":
    main()
