from datetime import date, time, timedelta

import polars as pl

from tests.history.files import parquet


def test_times_keep_their_zones(hours):
    times = pl.Series(["2024-03-31 01:00", "2024-03-31 04:00"]).str.to_datetime(time_zone="Europe/Berlin")

    assert hours(parquet(case=[1, 1], activity=["a", "b"], timestamp=times, tags=[["x"], []], blob=[b"\xff", b""])) == [
        2
    ]


def test_durations_need_no_unit(hours):
    assert hours(parquet(duration=[timedelta(hours=30), timedelta(seconds=1.125)])) == [30, 1.125 / 3600]


def test_a_missing_end_marks_an_open_case(read):
    reading = read(parquet(start=[date(2024, 1, 1), date(2024, 1, 2)], end=[date(2024, 1, 3), None]))

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([172800, 86400], [True, False])


def test_a_date_takes_its_time_from_a_column_of_times(hours):
    assert hours(parquet(case=[1, 1], date=[date(2024, 1, 1)] * 2, time=[time(9), time(12, 30)])) == [3.5]
