import csv
import io
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.errors import InvalidInput
from tests.history.files import read_text

SPELLINGS = [
    "%Y-%m-%dT%H:%M:%S", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M:%S %p",
    "%d %b %Y %H:%M", "%B %d, %Y %I:%M %p", "%d/%b/%y %I:%M %p", "%a %b %d %H:%M:%S UTC %Y", "%Y%m%d%H%M%S",
    "%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z",
]  # fmt: skip


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    cases=st.lists(st.tuples(st.integers(0, 10**7), st.integers(0, 10**6), st.integers(-24, 24)), max_size=5),
    spelling=st.sampled_from(SPELLINGS),
    separator=st.sampled_from(",;\t|"),
)
def test_any_spelling_of_times_gives_the_same_durations(cases, spelling, separator):
    cases = [(0, 60, 0), *cases]  # The 13th tells the day from the month.
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator)
    writer.writerow(["Start", "End"])
    for start, minutes, half_hours in cases:
        began = datetime(2001, 1, 13, tzinfo=UTC) + timedelta(minutes=start)
        zone = timezone(timedelta(minutes=30 * half_hours)) if "%z" in spelling else UTC
        ended = (began + timedelta(minutes=minutes)).astimezone(zone)
        writer.writerow([began.strftime(spelling), ended.strftime(spelling)])

    assert read_text(file.getvalue()).durations.tolist() == [60 * minutes for _, minutes, _ in cases]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("1700000000", "1700007200"),
        ("1700000000000", "1700007200000"),
        ("45000,5", "45000,5833333333"),
        ("3. März 2024 10:00 Uhr", "03.03.24 12:00"),
        ("Tue Jan 30 10:00:00 CET 2024", "2024-01-30T11:00:00Z"),
        ("2024-03-31T01:00:00+01:00[Europe/Berlin]", "2024-03-31T04:00:00.000+0200"),
    ],
)
def test_counted_local_and_zoned_times_are_read(hours, start, end):
    assert hours(f"start;end\n{start};{end}\n") == [2]


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("Jan 13, 2024, 9:00\u202fAM", "Jan 13, 2024, 2:30\u202fPM"),
        ("1/13/2024 9:00\u00a0AM", "1/13/2024 2:30\u00a0PM"),
        ("2024-01-13 9:00 a.m.", "2024-01-13 2:30 p.m."),
        ("13/01/2024 9:00:00 a.\u00a0m.", "13/01/2024 2:30:00 p.\u00a0m."),
        ("13-JAN-24 09.00.00.000000 AM", "13-JAN-24 02.30.00.000000 PM"),
    ],
)
def test_the_afternoon_is_told_from_the_morning(hours, start, end):
    assert hours(f"start;end\n{start};{end}\n") == [5.5]


def test_an_unknown_sign_for_the_afternoon_is_refused(read):
    with pytest.raises(InvalidInput, match="is no time"):
        read("start;end\n2024/1/13 上午 9:00;2024/1/14 下午 2:30\n")


def test_an_offset_of_zero_is_no_placeholder(hours):
    assert hours(
        "start,end\n31 May 2024 10:00 +0000,31 May 2024 12:00 +0000\n31 May 2024 10:00 +0000,1 June 2024 10:00 +0000\n"
    ) == [2, 24]


def test_dates_in_both_orders_are_not_guessed(question):
    assert question("start,end\n13/01/2024,01/14/2024\n")[0] == "day_first"


def test_a_wrong_answer_is_refused_with_the_row_that_contradicts_it(read):
    with pytest.raises(InvalidInput, match="'1/13/2024' in row 2"):
        read("start,end\n1/2/2024,1/13/2024\n", day_first=True)
