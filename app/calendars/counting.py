"""Counts the time between moments. Arrays hold microseconds since 1970."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import holidays
import numpy as np

from app.calendars.settings import DAYS, Calendar
from app.learning.data.arrays import Floats, Ints
from models.types import MICROSECOND, microseconds, moment_at

FIRST_YEAR = 1899  # No instance starts before 1900.
_DAY = timedelta(days=1)
_HOUR = timedelta(hours=1) // MICROSECOND


class ElapsedTime:
    """All time counts."""

    day = _DAY

    def between(self, starts: Ints, ends: Ints | int) -> Floats:
        """The seconds that count from each start to its end."""
        return (ends - starts) / 1e6

    def seconds(self, start: datetime, end: datetime) -> float:
        return (end - start).total_seconds()

    def before(self, moment: datetime, seconds: float) -> datetime:
        """The latest start from which that many seconds have been counted at this moment."""
        return moment - timedelta(seconds=seconds)


@dataclass(frozen=True)
class WorkingTime:
    """Only working hours count. The methods are those of `ElapsedTime`."""

    zone: ZoneInfo
    weekdays: frozenset[int]
    opens: timedelta  # After midnight, by the clock on the wall.
    closes: timedelta
    place: str | None  # Its public holidays are free.

    @classmethod
    def of(cls, calendar: Calendar) -> WorkingTime:
        opens, closes = (timedelta(hours=int(each[:2]), minutes=int(each[3:])) for each in calendar.hours)
        weekdays = frozenset(map(DAYS.index, calendar.days))
        return cls(ZoneInfo(calendar.timezone), weekdays, opens, closes, calendar.holidays)

    @property
    def day(self) -> timedelta:
        return self.closes - self.opens

    def between(self, starts: Ints, ends: Ints | int) -> Floats:
        first, last = moment_at(int(np.min(starts))), moment_at(int(np.max(ends)))
        table = _timetable(self, (first - _DAY).year, (last + _DAY).year)
        return (table.worked_by(ends) - table.worked_by(starts)) / 1e6

    def seconds(self, start: datetime, end: datetime) -> float:
        table = _timetable(self, (start - _DAY).year, (end + _DAY).year)
        return float(table.worked_by(microseconds(end)) - table.worked_by(microseconds(start))) / 1e6

    def before(self, moment: datetime, seconds: float) -> datetime:
        for year in (*range(moment.year - 1, FIRST_YEAR, -10), FIRST_YEAR):
            table = _timetable(self, year, (moment + _DAY).year)
            if (worked := int(table.worked_by(microseconds(moment))) - round(seconds * 1e6)) >= 0:
                break
        return min(moment, moment_at(table.last_moment_with(max(worked, 0))))

    def from_wall_clock(self, written: Ints) -> Ints:
        """The moments at which the office's clocks showed these times, which were read as if they were UTC."""
        hours, index = np.unique(written // _HOUR, return_inverse=True)
        shifts = [microseconds(moment_at(hour * _HOUR).replace(tzinfo=self.zone)) for hour in hours.tolist()]
        moments: Ints = written + (np.array(shifts) - hours * _HOUR)[index]
        return moments


type Counting = ElapsedTime | WorkingTime

ELAPSED = ElapsedTime()


def counted_share(counting: Counting) -> float:
    """The share of all time that it counts, over some usual years."""
    years = datetime(2024, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)
    return counting.seconds(*years) / ELAPSED.seconds(*years)


def counting_of(calendar: Calendar | None) -> Counting:
    return WorkingTime.of(calendar) if calendar else ELAPSED


@dataclass(frozen=True)
class _Timetable:
    edges: Ints  # After a first one that lies before all, the moments at which work begins and ends in turn.
    worked: Ints  # The microseconds of work up to each edge.

    def worked_by(self, moments: Ints | int) -> Ints:
        edge = self.edges.searchsorted(moments, side="right") - 1
        worked: Ints = self.worked[edge] + (moments - self.edges[edge]) * (edge & 1)
        return worked

    def last_moment_with(self, worked: int) -> int:
        edge = self.worked.searchsorted(worked, side="right") - 1
        return int(self.edges[edge] + worked - self.worked[edge])


@lru_cache(256)
def _timetable(office: WorkingTime, first_year: int, last_year: int) -> _Timetable:
    years = [_working_hours(office, year) for year in range(first_year, last_year + 1)]
    # Where the clocks skip an hour, a day's work could otherwise end before it begins.
    edges = np.maximum.accumulate(np.concatenate([[-(2**62)], *years]))
    worked = np.diff(edges, prepend=edges[0]) * (np.arange(len(edges)) % 2 == 0)
    return _Timetable(edges, worked.cumsum())


@lru_cache(1024)
def _working_hours(office: WorkingTime, year: int) -> Ints:
    country, _, region = (office.place or "").partition("-")
    free = set(holidays.country_holidays(country, region or None, years=year)) if country else set()
    days = map(date.fromordinal, range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal()))
    working = (day for day in days if day.weekday() in office.weekdays and day not in free)
    # Adding to a time with a zone moves the clock on the wall, so the hours stay right when the clocks change.
    midnights = (datetime.combine(day, time(), office.zone) for day in working)
    edges = [microseconds(midnight + edge) for midnight in midnights for edge in (office.opens, office.closes)]
    return np.array(edges, np.int64)
