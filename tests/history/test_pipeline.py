import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import InvalidInput, VariantryError
from app.history.options import ReadOptions
from app.history.pipeline import read_file
from tests.history.files import read_text
from tests.support.api import shared_file

CELLS = [
    "", " ", "1", "0", "-3", "1,5", "1e400", "2024-01-13", "2024-02-01 10:00", "01/02/2024", "1:30", "PT1H", "45000",
    "open", "done", "a", '"', "^a$", "Total",
]  # fmt: skip


HEADERS = [
    "case", "id", "start", "end", "time", "date", "hours", "duration", "status", "activity", "lifecycle", "unit",
    "row", "*", "",
]  # fmt: skip


def test_public_logs_give_their_known_figures_without_options():
    logs = shared_file("data/logs")
    files = json.loads((logs / "expected.json").read_text())["files"]
    assert files
    for name, expected in files.items():
        report = read_file(logs / name, ReadOptions()).report

        found = {"cases": report.cases, **report.durations.model_dump()}
        assert found == pytest.approx({figure: expected[figure] for figure in found}, abs=0.001), name
        assert report.columns.times == expected["timestamps"]


@settings(max_examples=250, deadline=None, derandomize=True)
@given(
    header=st.lists(st.sampled_from(HEADERS), min_size=1, max_size=4),
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=4, max_size=4), max_size=4),
    unit=st.sampled_from([None, "hours"]),
)
def test_any_table_gives_sound_durations_or_a_clear_error(header, rows, unit):
    text = "\n".join(";".join(row[: len(header)]) for row in [header, *rows])
    try:
        reading = read_text(text, unit=unit)
    except VariantryError as error:
        assert error.field in ("file", *ReadOptions.model_fields)
    else:
        assert reading.finished.any()
        assert ((reading.durations >= 0) & (reading.durations < 4e9)).all()


def test_awkward_exports_give_their_known_figures():
    exports = shared_file("data/exports")
    files = json.loads((exports / "expected.json").read_text())
    assert files
    for name, expected in files.items():
        options = {}
        for flag, value in zip(expected["args"][::2], expected["args"][1::2], strict=True):
            option = flag.removeprefix("--").replace("-", "_")
            options[option] = [*options.get(option, []), value] if option == "time_column" else value
        if "refusal" in expected:
            with pytest.raises(InvalidInput, match=expected["refusal"]):
                read_file(exports / name, ReadOptions(**options))
            continue
        report = read_file(exports / name, ReadOptions(**options)).report

        found = (report.cases - report.open_cases, report.open_cases, report.durations.median)
        assert found == (expected["finished"], expected["open"], expected["median_seconds"]), name
