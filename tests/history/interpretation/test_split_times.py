import pytest


def test_a_day_takes_its_time_from_the_column_beside_it(hours):
    assert hours("Start Date,Start Time,End Date,End Time\n2024-01-01,9:00,2024-01-01,12:30\n") == [3.5]


@pytest.mark.parametrize("day", ["20240113", "13.01.2024"])
def test_a_time_of_day_without_colons_joins_its_day(hours, day):
    assert hours(f"Start date,Start time,End date,End time\n{day},060000,{day},143000\n") == [8.5]


@pytest.mark.parametrize(
    "names", ["ERDAT,ERZET", "UDATE,UTIME", "CPUDT,CPUTM", "BUDAT,UZEIT", "Created On,Time", "Created On,Created At"]
)
@pytest.mark.parametrize(
    ("first", "last"),
    [
        ("20240113,060000", "20240114,143000"),
        ("20240113.0,60000.0", "20240114.0,143000.0"),
        ("13.01.2024,60000", "14.01.2024,143000"),
        ("2024-01-13 00:00:00,1970-01-01 06:00:00", "2024-01-14 00:00:00,1970-01-01 14:30:00"),
    ],
)
def test_an_events_date_and_time_may_stand_apart(hours, names, first, last):
    assert hours(f"case,activity,{names}\n1,a,{first}\n1,b,{last}\n") == [32.5]


@pytest.mark.parametrize("chosen", [["WI_CD", "WI_CT"], ["wi_cd", "wi_ct"]])
def test_the_options_may_name_both_columns(hours, chosen):
    assert hours("case,WI_CT,WI_CD\n1,060000,20240113\n1,143000,20240113\n", time_column=chosen) == [8.5]


def test_each_date_takes_the_time_after_it_and_zeros_mean_not_yet(read):
    reading = read("Created,Time,Closed,Time\n20240113,060000,20240113,080000\n20240113,070000,00000000,000000\n")

    assert (reading.durations.tolist(), reading.finished.tolist()) == ([7200, 3600], [True, False])


@pytest.mark.parametrize(("name", "first", "last"), [("Order", "100001", "100002"), ("Wait time", "1:30", "2:30")])
def test_a_number_or_a_duration_beside_a_date_is_no_time_of_day(hours, name, first, last):
    assert hours(f"Start,End,{name}\n2024-01-01,2024-01-02,{first}\n2024-01-01,2024-01-03,{last}\n") == [24, 48]
