"""Neither open nor cancelled cases make a history look fast."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.errors import InvalidInput

DAY = 86400


def at(days):
    return (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=days)).isoformat()


@pytest.fixture(scope="module")
def process():
    """Starts and durations in days. The export is taken on day 60, when a fifth of the cases are open."""
    generator = np.random.default_rng(1)
    return list(zip(generator.uniform(0, 60, 3000), generator.gamma(3, 4, 3000), strict=True))


def test_the_figures_of_a_case_table_allow_for_its_open_cases(read, process):
    rows = [f"{at(start)},{at(start + days) if start + days < 60 else ''}" for start, days in process]

    reading = read("\n".join(["start,end", *rows]))

    truth = [days * DAY for _, days in process]
    assert np.mean(reading.durations[reading.finished]) < 0.93 * np.mean(truth)
    assert reading.report.durations.mean == pytest.approx(np.mean(truth), rel=0.02)
    assert reading.report.durations.median == pytest.approx(np.median(truth), rel=0.02)


@pytest.mark.parametrize("options", [{}, {"finished_status": ["pay"]}])
@pytest.mark.parametrize("order", [1, -1])
def test_cases_that_a_log_cuts_off_count_as_open(read, process, options, order):
    events = [
        f"{case},{activity},{at(start + share * days)}"
        for case, (start, days) in enumerate(process)
        for activity, share in (("Apply", 0), ("Check", 0.5), ("Approve", 1), ("Pay", 1))
        if start + share * days < 60
    ]

    report = read("\n".join(["case,activity,timestamp", *events[::order]]), **options).report

    assert report.open_cases == sum(start + days >= 60 for start, days in process)
    assert report.durations.median == pytest.approx(np.median([days * DAY for _, days in process]), rel=0.02)


def test_a_log_whose_cases_end_anywhere_says_that_it_cannot_tell(read):
    events = [f"{case},step {step},{at(case + step)}" for case in range(50) for step in range(2 + case % 3)]

    report = read("\n".join(["case,activity,timestamp", *events])).report

    assert report.open_cases == 0
    assert "does not show which cases are still open" in report.notes[0]


@pytest.mark.parametrize("no_end", ["", "NULL", "n/a", "9999-12-31", "0000-00-00 00:00:00", "open"])
def test_an_open_case_has_its_age_at_the_end_of_the_export(read, no_end):
    reading = read(f"start,end\n2024-01-01,2024-01-09\n2024-01-04,{no_end}\n")

    assert reading.durations.tolist() == [8 * DAY, 5 * DAY]
    assert reading.finished.tolist() == [True, False]


def test_an_engines_terminated_instances_are_left_out(read):
    reading = read(
        "ID_,PROC_INST_ID_,START_TIME_,END_TIME_,REMOVAL_TIME_,DURATION_,STATE_\n"
        "1,1,2024-01-01 10:00:00.1,2024-01-01 12:00:00.1,2024-05-01 00:00:00,7200000,COMPLETED\n"
        "2,2,2024-01-01 11:00:00.1,NULL,NULL,NULL,ACTIVE\n"
        "3,3,2024-01-01 11:00:00.1,2024-01-01 11:00:01,NULL,900,EXTERNALLY_TERMINATED\n"
    )

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([7200, 3600], [True, False])
    assert any("cancelled" in skipped.reason and skipped.examples == ["3"] for skipped in reading.report.skipped)


def test_a_delete_reason_marks_a_cancelled_instance(hours):
    instances = [
        {"id": "1", "startTime": at(0), "endTime": at(1), "deleteReason": None, "variables": []},
        {"id": "2", "startTime": at(0), "endTime": at(0.01), "deleteReason": "Customer left", "variables": []},
    ]

    assert hours(json.dumps({"data": instances})) == [24]


@pytest.mark.parametrize(
    "log",
    [
        "case,activity,lifecycle,timestamp\n1,a,start,2024-01-01\n1,a,complete,2024-01-05\n2,a,START,2024-01-02\n",
        "case,activity,start,end\n1,a,2024-01-01,2024-01-02\n1,b,2024-01-02,2024-01-05\n2,a,2024-01-02,\n",
        "case,status,timestamp\n1,New,2024-01-01\n1,Closed,2024-01-05\n2,In progress,2024-01-02\n",
    ],
)
def test_work_under_way_keeps_a_case_open(read, log):
    reading = read(log)

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([4 * DAY, 3 * DAY], [True, False])


def test_an_unknown_status_is_asked_about_where_nothing_else_marks_open_cases(read, question):
    table = "id,status,days\n1,done,1\n2,archived,5\n3,open,2\n"

    assert question(table) == ("finished_status", ["archived", "done", "open"])
    assert read(table, finished_status=["done", "Archived"]).finished.tolist() == [True, True, False]
    assert read(table, status_column="none").finished.all()


def test_a_history_needs_a_finished_case(read):
    with pytest.raises(InvalidInput, match="no finished case"):
        read("id,start,end\n1,2024-01-01,\n2,2024-01-02,\n")


@pytest.mark.parametrize("never", ["2099-12-31 00:00", "31.12.2099", "2100-01-01", "4712-12-31", "9999-12-31 23:59"])
def test_an_end_in_the_far_future_marks_an_open_case(read, never):
    reading = read(f"start,end\n{at(0)},{at(2)}\n{at(1)},{never}\n")

    assert reading.durations.tolist() == [2 * DAY, DAY]
    assert reading.finished.tolist() == [True, False]


JIRA = """Issue key,Status,Status Category,Created,Updated
P-1,Shipped,Done,2024-01-01,2024-01-09
P-2,Staging,In Progress,2024-01-02,2024-01-03
P-3,Approved,To Do,2024-01-03,2024-01-04
P-4,Won't Do,Done,2024-01-04,2024-01-05
P-5,Failed review,In Progress,2024-01-05,2024-01-06
"""


@pytest.mark.parametrize("options", [{}, {"status_column": "Status"}])
def test_the_category_of_a_status_says_what_it_means(read, options):
    reading = read(JIRA, time_column=["Created", "Updated"], **options)

    assert (reading.durations / DAY).tolist() == [8, 7, 6, 4]
    assert reading.finished.tolist() == [True, False, False, False]


def test_a_latest_update_does_not_show_that_a_case_with_an_unknown_status_has_ended(question):
    table = "id,Status,Created,Updated\n1,Shipped,2024-01-01,2024-01-09\n2,Staging,2024-01-02,2024-01-03\n"

    assert question(table, time_column=["Created", "Updated"]) == ("finished_status", ["Shipped", "Staging"])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("start,end,days\n2024-01-01,2024-01-03,2\n2024-01-02,,1\n", {"duration_column": "days"}),
        ("end,days\n2024-01-03,2\n,1\n", {}),
        (
            "created,updated,resolved\n2024-01-01,2024-01-03,2024-01-03\n2024-01-02,2024-01-02,\n",
            {"time_column": ["created", "updated"]},
        ),
    ],
)
def test_an_empty_end_marks_an_open_case_whichever_columns_give_the_durations(read, table, options):
    reading = read(table, **options)

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([2 * DAY, DAY], [True, False])


def test_the_ages_of_running_cases_are_no_history(read):
    with pytest.raises(InvalidInput, match="no finished case"):
        read(json.dumps([{"startDate": at(day), "endDate": None, "duration": 9 - day} for day in (1, 2)]), unit="days")


@pytest.mark.parametrize("columns", ["Closed by,note", "Resolution,note", "End user,note", "Resolved,Status"])
def test_an_empty_column_leaves_cases_finished_unless_it_is_all_that_tells_of_their_end(read, columns):
    assert read(f"days,{columns}\n1,,Done\n2,,Done\n").finished.all()


def test_a_case_that_a_table_of_events_aborts_is_left_out(hours):
    log = "case,lifecycle,time\n1,start,2024-01-01\n1,complete,2024-01-02\n2,start,2024-01-01\n2,pi_abort,2024-01-03\n"

    assert hours(log) == [24]
