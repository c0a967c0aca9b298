import pytest


@pytest.mark.parametrize("value", ["1234.5", "1234,5", "1.234,5", "1,234.5", "1 234,5", "1'234.5", "1.2345E3"])
def test_numbers_are_read_in_any_notation(hours, value):
    assert hours(f"Dauer (Std)\n{value}\n2\n") == [1234.5, 2]


def test_other_values_tell_what_a_separator_means(hours):
    assert hours("id;hours\n1;1.234\n2;2,5\n") == [1234, 2.5]
