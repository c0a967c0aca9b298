import pytest

from app.errors import InvalidInput


def test_json_durations_are_seconds(read):
    report = read('{"durations": [60.5, 1.234, 30], "interarrivalTime": 12}').report

    assert (report.layout, report.cases, report.durations.median, report.interarrival) == ("durations", 3, 30, 12)
    assert read("[1, 2]").durations.tolist() == [1, 2]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
def test_json_lines_have_a_case_on_each_line(read, line_end):
    reading = read(line_end.join(['{"id": 1, "hours": 2}', '{"hours": 0.5, "id": "b", "more": {"a": 1}}', ""]))

    assert (reading.durations.tolist(), reading.report.format) == ([7200, 1800], "JSON Lines")


def test_a_broken_json_line_is_named(read):
    with pytest.raises(InvalidInput, match="line 3,"):
        read('{"hours": 1}\n{"hours": 2}\n{"hours": ')
