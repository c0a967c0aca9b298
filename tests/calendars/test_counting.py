from datetime import UTC, datetime, timedelta

import holidays
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.calendars.counting import WorkingTime
from app.calendars.settings import DAYS, Calendar
from benchmarks.working_time import OFFICE
from models.types import microseconds

ALWAYS = {"days": list(DAYS), "hours": ["00:00", "24:00"], "holidays": None}
STEP = timedelta(minutes=15)


def office(**changes):
    return WorkingTime.of(Calendar(**OFFICE | changes))


@pytest.mark.parametrize(
    ("changes", "start", "end", "hours"),
    [
        ({}, "2026-01-09T16:00+01:00", "2026-01-12T10:00+01:00", 2),
        ({}, "2026-01-10T11:00+01:00", "2026-01-11T15:00+01:00", 0),
        ({}, "2026-03-27T15:00Z", "2026-03-30T08:00Z", 2),  # The clocks went forward on the Sunday between.
        ({}, "2026-10-23T14:00Z", "2026-10-26T09:00Z", 2),
        ({}, "2026-04-02T09:00+02:00", "2026-04-08T09:00+02:00", 16),  # Good Friday and Easter Monday are free.
        ({}, "2025-12-31T16:00+01:00", "2026-01-02T10:00+01:00", 2),
        ({}, "2026-01-06T00:00Z", "2026-01-07T00:00Z", 8),
        ({"holidays": "DE-BY"}, "2026-01-06T00:00Z", "2026-01-07T00:00Z", 0),
        (ALWAYS, "2026-03-29T00:00+01:00", "2026-03-30T00:00+02:00", 23),
        (ALWAYS, "2026-10-25T00:00+02:00", "2026-10-26T00:00+01:00", 25),
        (ALWAYS | {"hours": ["02:30", "03:00"]}, "2026-03-29T00:00Z", "2026-03-29T12:00Z", 0),
        (ALWAYS | {"timezone": "Pacific/Auckland"}, "2025-12-31T12:00Z", "2025-12-31T14:00Z", 2),
        ({"days": ["mon"], "holidays": "JP"}, "1900-01-01T00:00Z", "1900-01-01T00:00Z", 0),
    ],
)
def test_only_working_hours_count(changes, start, end, hours):
    assert office(**changes).seconds(datetime.fromisoformat(start), datetime.fromisoformat(end)) == hours * 3600


@given(
    zone=st.sampled_from(["Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu"]),
    days=st.sets(st.sampled_from(DAYS), min_size=1),
    hours=st.sampled_from([["09:00", "17:00"], ["00:00", "24:00"], ["04:15", "21:45"]]),
    first=st.integers(0, 3 * 365 * 96),
    steps=st.integers(0, 40 * 96),
)
def test_it_agrees_with_looking_at_the_wall_clock_every_quarter_of_an_hour(zone, days, hours, first, steps):
    time, free = office(timezone=zone, days=sorted(days), hours=hours), holidays.country_holidays("DE")
    start = datetime(2023, 1, 1, tzinfo=UTC) + first * STEP
    moments = [start + step * STEP for step in range(steps + 1)]
    walls = (moment.astimezone(time.zone) for moment in moments[:-1])
    works = [
        DAYS[wall.weekday()] in days and hours[0] <= f"{wall:%H:%M}" < hours[1] and wall.date() not in free
        for wall in walls
    ]

    counted = time.between(np.full(steps + 1, microseconds(start)), np.array(list(map(microseconds, moments))))

    assert counted.tolist() == (900 * np.cumsum([0, *works])).tolist()


@given(st.integers(0, 365 * 96), st.integers(1, 10**8))
def test_going_back_finds_the_latest_start_of_that_age(step, seconds):
    time, moment = office(), datetime(2026, 1, 1, tzinfo=UTC) + step * STEP

    start = time.before(moment, seconds)

    assert time.seconds(start, moment) == seconds > time.seconds(start + timedelta(seconds=1), moment)


def test_going_back_stops_before_the_first_possible_start():
    assert office(holidays=None).before(datetime(2026, 1, 1, tzinfo=UTC), 6e9).year == 1899
