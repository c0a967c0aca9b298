import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.history.formats.csv_text import read_csv

CLEAN = (
    "case,start,end,Größe\n"
    "007,2024-01-13 10:00,2024-01-13 11:30,groß\n"
    "7,2024-01-14 10:00,2024-01-15 10:00,klein\n"
    "NA,2024-01-15 10:00,2024-01-15 12:00,groß\n"
)


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n  \n"),
    "title": "Cases, first quarter\nExported,2024-04-01 08:00\n\n" + CLEAN,
    "group names": ",Times,,Customer\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("groß\n", "groß,\n"),
    "quotes": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "quotes after spaces": CLEAN.replace(",groß", ', "groß"'),
    "padding": CLEAN + "\0" * 20,
    "total": CLEAN + "Total,,,3\n",
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_way_a_table_is_saved_changes_nothing(read, content):
    reading = read(content)

    assert reading.durations.tolist() == [5400, 86400, 7200]
    assert [(found.name, found.values) for found in reading.report.attributes] == [("Größe", ["groß", "klein"])]


def test_stray_quotes_do_not_swallow_rows(hours):
    assert hours('id,note,hours\n1,5" disk,1\n2,x,2\n3,4" disk,3\n') == [1, 2, 3]


def test_rows_may_be_shorter_or_longer_than_the_header(hours):
    assert hours("id,hours,note\n1,1\n2,2,x,,,,,,\n3,3,y\n") == [1, 2, 3]


def test_a_list_may_stand_on_one_line(hours):
    assert hours("1, 2.5,3\n", unit="hours") == [1, 2.5, 3]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    notes=st.lists(
        st.sampled_from(["", "x", '5" disk', 'a "b" c', '"a, b"', ' "a, b"', '"x" y', '"a\n""b"""', '""', '"é"" "']),
        min_size=4,
        max_size=12,
    ),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_quotes_are_read_as_the_csv_module_reads_them(notes, line_end):
    lines = [f"{first},{index},{last}" for index, (first, last) in enumerate(zip(notes, notes[::-1], strict=True))]
    text = line_end.join(["note,hours,remark", *lines])

    found = read_csv(text.encode()).rows.fill_null("").rows()

    assert found == list(map(tuple, csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)))[1:]
