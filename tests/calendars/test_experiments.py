"""An experiment with a calendar. Its cases start on Friday, 7 January 2000, and Berlin is an hour ahead of UTC."""

import csv
import io
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from app.calendars.counting import ELAPSED
from app.experiments.histories import durations_in, store_history
from app.history.options import ReadOptions
from app.history.pipeline import read_file
from app.history.report import PastCases
from tests.calendars.test_counting import OFFICE, office
from tests.support.api import experiment_body

HOUR, DAY = 3600, 86400
FRIDAY_AT_FOUR, MONDAY_AT_NINE = 6 * DAY + 15 * HOUR, 9 * DAY + 8 * HOUR
HOURS = {"durations": [HOUR * hours for hours in range(1, 22)]}


def ends_on_monday(hours):
    """The duration after which a case that started on Friday at four has taken that many working hours."""
    return MONDAY_AT_NINE - FRIDAY_AT_FOUR + (hours - 1) * HOUR


def over_the_weekend(api, fate, cases=100, **settings):
    experiment = api.create(calendar=OFFICE, history=HOURS, **settings)
    api.approve(experiment, batch_size=cases)
    api.play(cases, fate, first=FRIDAY_AT_FOUR)
    return experiment


def test_rewards_evidence_money_and_exports_count_working_time(api):
    experiment = over_the_weekend(
        api,
        lambda case: ends_on_monday(2.5 if case["variant"] == "new" else 6.5),
        deadline={"within": 5 * HOUR},
        cost_per_day=80,
    )

    proposal = api.learn(experiment, 20 * DAY)

    [row], impact = proposal["allocation"], proposal["impact"]
    figures = [(each["median_duration"], each["late_share"]) for each in row["evidence"].values()]
    assert figures == [(6.5 * HOUR, pytest.approx(1)), (2.5 * HOUR, 0)]
    assert "of working time per case" in row["explanation"]
    assert impact["money_per_year"]["estimate"] / impact["cases_per_year"] == pytest.approx(40, rel=0.05)
    expected = {("new", 2.5 * HOUR, 0.74), ("old", 6.5 * HOUR, 0.62)}
    exported = csv.DictReader(io.StringIO(api.send("GET", f"/experiments/{experiment}/exports/instances").text))
    assert {(each["variant"], float(each["duration_seconds"]), float(each["reward"])) for each in exported} == expected
    assert {each["reward"] for each in api.get("/processes/loans/instances")["items"]} == {0.74, 0.62}


def test_running_cases_do_not_age_over_the_weekend(api):
    experiment = over_the_weekend(api, lambda case: None, cases=20, deadline={"within": 5 * HOUR})

    def late_shares(as_of):
        return [each["late_share"] for each in api.learn(experiment, as_of)["allocation"][0]["evidence"].values()]

    assert late_shares(MONDAY_AT_NINE + 3 * HOUR) == [None, None]
    assert late_shares(MONDAY_AT_NINE + 5 * HOUR) == [1, 1]
    api.post(f"/experiments/{experiment}/cool-off")
    assert api.learn(experiment, MONDAY_AT_NINE + 2 * DAY + 3 * HOUR) is None
    assert api.learn(experiment, MONDAY_AT_NINE + 2 * DAY + 5 * HOUR)["kind"] == "final"


def test_an_observed_history_counts_working_time(api):
    experiment = api.create(calendar=OFFICE, history={"observe": 5})
    api.play(5, lambda case: ends_on_monday(3), first=FRIDAY_AT_FOUR)

    api.learn(experiment, 20 * DAY)

    assert set(api.get(f"/experiments/{experiment}")["history"]["quantiles"]) == {3 * HOUR}


def test_an_upload_keeps_its_starts_for_a_calendar(api):
    file = b"start,end\n2026-03-27 16:00,2026-03-30 10:00\n2026-03-30 09:00,2026-03-31 09:00\n"
    history = {"id": api.upload("POST", "/histories", file).json["id"]}

    experiments = api.create("loans", history=history, calendar=OFFICE), api.create("claims", history=history)

    working, elapsed = (api.get(f"/experiments/{each}")["history"]["quantiles"] for each in experiments)
    assert (working[::20], elapsed[::20]) == ([2 * HOUR, 8 * HOUR], [24 * HOUR, 66 * HOUR])


def test_a_history_without_starts_cannot_take_a_calendar(app, api):
    with app.app_context():
        history = store_history(PastCases(np.arange(100.0, 200), np.ones(100, bool)), {})

    body = experiment_body(history={"id": history}, calendar=OFFICE)
    problem = api.post("/processes/loans/experiments", body, status=422)

    assert problem["field"] == "calendar"
    assert "without its cases' start times" in problem["detail"]


def xes(start, end):
    events = "".join(f'<event><date key="time:timestamp" value="{each}"/></event>' for each in (start, end))
    return f"<log><trace>{events}</trace></log>"


def parquet(zone, *hours):
    times = {
        name: [datetime(2026, 7, 13, hour, tzinfo=UTC)] for name, hour in zip(("start", "end"), hours, strict=True)
    }
    pl.DataFrame(times).select(pl.all().dt.replace_time_zone(zone)).write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "start,end\n2026-07-13 15:00,2026-07-13 19:00\n",
        "start,end\n2026-07-13T13:00:00Z,2026-07-13T17:00:00Z\n",
        "start,end\n13.07.2026 15:00 CEST,13.07.2026 19:00 CEST\n",
        "start,end\n1783947600,1783962000\n",
        "start,end\n46216.625,46216.79166667\n",
        "start,duration_hours\n2026-07-13 15:00,4\n",
        "end,duration_hours\n2026-07-13 19:00,4\n",
        xes("2026-07-13T15:00:00", "2026-07-13T19:00:00"),
        xes("2026-07-13T13:00:00Z", "2026-07-13T17:00:00Z"),
        pytest.param(parquet(None, 15, 19), id="Parquet without a zone"),
        pytest.param(parquet("UTC", 13, 17), id="Parquet in UTC"),
    ],
)
def test_a_time_without_an_offset_shows_the_offices_own_clock(tmp_path, content):
    (path := tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)

    reading = read_file(path, ReadOptions())

    assert [durations_in(reading, time).item() / HOUR for time in (ELAPSED, office())] == pytest.approx([4, 2])


def test_a_simulations_clock_gives_no_starts(tmp_path):
    (path := tmp_path / "file").write_text("start,end\n5,9\n20,31\n")

    assert read_file(path, ReadOptions(unit="days")).starts is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"timezone": "Berlin"}, "such as Europe/Berlin"),
        ({"timezone": "localtime"}, "such as Europe/Berlin"),
        ({"days": []}, "at least 1"),
        ({"days": ["mon", "mon"]}, "each day once"),
        ({"hours": ["17:00", "09:00"]}, "end after it begins"),
        ({"hours": ["9", "17:00"]}, "such as 09:00"),
        ({"holidays": "Germany"}, "such as DE"),
        ({"holidays": "DE-XX"}, "DE-BY"),
    ],
)
def test_a_wrong_calendar_is_refused_with_its_cause(api, change, cause):
    problem = api.post("/processes/loans/experiments", experiment_body(calendar=OFFICE | change), status=422)

    assert problem["field"].startswith(f"calendar.{next(iter(change))}")
    assert cause in problem["detail"]
