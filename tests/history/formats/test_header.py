import pytest


@pytest.mark.parametrize("content", [",0\n0,2\n1,3\n", "case,0\nA,2\nB,3\n"])
def test_the_header_of_an_unnamed_pandas_series_is_no_case(hours, content):
    assert hours(content, unit="hours", duration_column="0") == [2, 3]


@pytest.mark.parametrize(
    "table",
    [
        "loans:1:7f,loans,1.5\nloans:1:7f,loans,2\n",
        "Case A,done,1.5\nCase B,done,2\n",
        "a,x,1.5\nb,y,n/a\nc,z,pending\nd,y,2\n",
        "Loans\n\na,x,1.5\nb,y,2\n",
        "a,x,\nb,x,1.5\nc,y,2\n",
        "# Exported 2024-04-01\n# By the audit\na,x,1.5\nb,y,2\nc,y,\n",
        "1.5\nn/a\n2\n",
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(read, table):
    reading = read(table, unit="seconds")

    assert reading.durations[reading.finished].tolist() == [1.5, 2]


def test_a_missing_header_is_reported_and_its_columns_have_numbers(read):
    table = "a,x,y,Jan 13 2024,Jan 14 2024\nb,x,y,Jan 13 2024,Jan 15 2024\n"

    reading = read(table, time_column=["column 4", "column 5"])

    assert reading.durations.tolist() == [86400, 172800]
    assert "no header row" in reading.report.notes[0]


def test_a_header_may_have_a_number_among_its_names(hours):
    assert hours("case,hours,2024\na,1,5\nb,2,6\n") == [1, 2]


def test_a_header_in_an_unknown_language_is_found_below_the_details_of_the_export(hours):
    assert hours("Vienti,2024-04-01\n\ntapaus,kesto\na,1\nb,2\n", duration_column="kesto", unit="hours") == [1, 2]
