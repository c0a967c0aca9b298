import pytest

from app.errors import InvalidInput
from tests.history.files import XES


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_each_trace_is_a_case_timed_by_its_own_events(hours, encoding):
    assert hours(XES.replace("UTF-8", encoding).encode(encoding)) == [2, 0]


def test_traces_that_lack_a_final_activity_are_open(read):
    reading = read(XES, finished_status=["Pay"])

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([7200, 3600], [True, False])


def test_entities_are_never_expanded(read, tmp_path):
    (tmp_path / "time").write_text("2024-01-01T10:00:00Z")
    for entity in ('"2024-01-01T10:00:00Z"', f'SYSTEM "{(tmp_path / "time").as_uri()}"'):
        with pytest.raises(InvalidInput, match="DOCTYPE"):
            read(f"<!DOCTYPE log [<!ENTITY t {entity}>]><log><trace><event>&t;</event></trace></log>")


@pytest.mark.parametrize(("transition", "expected"), [("pi_abort", [2]), ("PI_ABORT", [2]), ("ate_abort", [2, 0])])
def test_an_aborted_case_is_left_out_but_an_aborted_activity_is_not(hours, transition, expected):
    log = XES.replace('value="Check"/>', f'value="Check"/><string key="lifecycle:transition" value="{transition}"/>')

    assert hours(log) == expected
