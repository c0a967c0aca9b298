import pytest


@pytest.mark.parametrize(
    "duration",
    ["26:30:00", "1 days 02:30:00", "1.02:30:00", "P1DT2H30M", "1 day, 2 hours, 30 mins", "26h30m", "26,5 Std"],
)
def test_durations_that_name_their_units_need_no_option(hours, duration):
    assert hours(f"id;duration\n1;{duration}\n") == [26.5]


def test_a_duration_may_have_its_unit_in_another_column(hours):
    assert hours("id,duration,unit\n1,2,hours\n2,30,min\n") == [2, 0.5]
