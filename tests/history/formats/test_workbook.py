from datetime import datetime, timedelta

import pytest

from app.errors import InvalidInput, TooLarge
from tests.history.files import ods, workbook, xls


def test_a_workbook_may_have_a_cover_a_title_and_mixed_cells(hours):
    start = datetime.fromisoformat("2024-01-01 10:00")
    cases = {
        1: ["Loans in 2024"],
        3: ["Case", "Start", "End"],
        4: [1, start, start + timedelta(hours=2)],
        6: ["007", start, "02.01.2024 10:00"],
    }

    assert hours(workbook(About={0: ["Notes"], 1: ["Exported for the audit of 2024"]}, Cases=cases)) == [2, 24]


def test_a_workbooks_duration_cells_need_no_unit(hours):
    cells = {0: ["Duration"], 1: [timedelta(hours=30)], 2: [timedelta(minutes=90)], 3: [timedelta(seconds=1.125)]}

    assert hours(workbook(Cases=cells)) == [30, 1.5, 1.125 / 3600]


@pytest.mark.parametrize(("write", "program"), [(xls, "Excel"), (ods, "OpenDocument")])
def test_other_workbooks_read_like_xlsx(read, write, program):
    start = datetime.fromisoformat("2024-01-01 10:00")
    rows = {
        0: ["Case", "Start", "End"],
        1: ["007", start, start + timedelta(hours=2)],
        2: ["7", start, start + timedelta(days=1)],
    }

    reading = read(write(rows))

    assert (reading.durations.tolist(), reading.report.format) == ([7200, 86400], f"{program} sheet Cases")


def test_a_damaged_workbook_is_refused(read):
    with pytest.raises(InvalidInput, match="workbook cannot be read"):
        read(xls({0: ["hours"], 1: [2]})[:600])


def test_a_sheet_with_a_cell_in_its_far_corner_is_too_large(read):
    with pytest.raises(TooLarge, match="Delete the cells outside"):
        read(workbook(Cases={0: ["hours"] * 4000, 1_048_575: [1]}))
