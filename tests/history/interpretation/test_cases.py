import pytest


@pytest.mark.parametrize("last_row", ["Total,3", ",3"])
def test_a_total_is_no_case(hours, last_row):
    assert hours(f"case,hours\na,1\nb,2\n{last_row}\n") == [1, 2]


@pytest.mark.parametrize(
    "header",
    [
        "case:concept:name,concept:name,time:timestamp",
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME",
        "Case ID,Activity,Complete Timestamp",
        "processInstanceId,activityName,time",
        "Order No.,Step,Date",
        "Fall-ID,Aktivität,Zeitstempel",
    ],
)
def test_a_case_in_a_log_runs_from_its_earliest_to_its_latest_event(read, header):
    events = "007,b,2024-01-01 13:00\n7,a,2024-01-01 12:00\n007,a,2024-01-01 10:00\n7,b,2024-01-01 13:00\n"

    reading = read(f"{header}\n{events}")

    assert reading.durations.tolist() == [10800, 3600]
    assert (reading.report.layout, reading.report.rows, reading.report.interarrival) == ("event_log", 4, 7200)


def test_a_log_with_starts_and_durations_includes_the_last_activity(hours):
    assert hours("case,activity,start,minutes\n1,a,2024-01-01 10:00,30\n1,b,2024-01-01 11:00,30\n") == [1.5]


def test_faulty_cases_are_skipped_and_named(read):
    sound = "".join(f"{case},2024-01-01,2024-01-02\n" for case in range(20))

    report = read(f"case,start,end\n{sound}typo,2024-01-01,2024-02-31\nbackwards,2024-01-05,2024-01-02\n").report

    assert report.cases == 20
    assert [skipped.examples for skipped in report.skipped] == [["typo: 2024-02-31"], ["backwards"]]
