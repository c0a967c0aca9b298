import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.console.shared.typed_text import input_text, read_number, read_numbers, read_values, values_text
from app.errors import InvalidInput

DETAILS = "/experiments/new/details?observe=50"
BASICS = {"process": "loans", "variant-1": "fast"}


@pytest.mark.parametrize(
    ("number", "spellings"),
    [
        (1200, ["1200", " 1 200 ", "1\N{NARROW NO-BREAK SPACE}200", "1'200", "1.2e3", "1,200.00", "1.200,00"]),
        (1_200_000, ["1.200.000", "1,200,000", "1 200 000"]),
        (-0.125, ["-0.125", "-0,125", "-.125", "\N{MINUS SIGN}0.125"]),
        (1234.567, ["1234.567", "1 234,567"]),
    ],
)
def test_a_number_is_read_in_any_style(number, spellings):
    assert {read_number(text) for text in spellings} == {number}


@pytest.mark.parametrize("text", ["1.000", "12,345", "1 2", "1,2,3", "1.200.5", "1_000", "nan", "inf", "5%", "9" * 200])
def test_what_is_no_number_or_could_be_two_is_refused(text):
    with pytest.raises(InvalidInput, match=r"cannot be read|could mean"):
        read_number(text)


def test_a_limit_settles_what_a_point_means():
    assert read_number("33.333", at_most=100) == 33.333


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("1000, 10000,", [1000, 10000]),
        ("1 200, 5 000", [1200, 5000]),
        ("1,5; 2,5", [1.5, 2.5]),
        ("80.125\r\n95.5\r\n", [80.125, 95.5]),
    ],
)
def test_a_list_of_numbers(text, numbers):
    assert read_numbers(text) == numbers


@pytest.mark.parametrize("text", ["1 200", "100 200 300", "1000,2000", "100,200,300", "1.000, 5.000", "1 200 5000; 9"])
def test_a_list_that_could_be_split_in_two_ways_is_refused(text):
    with pytest.raises(InvalidInput):
        read_numbers(text)


@given(st.lists(st.integers(-(10**9), 10**9).map(lambda number: number / 1000), min_size=1))
def test_numbers_are_read_back_as_they_were_written(numbers):
    assert read_numbers(", ".join(map(input_text, numbers))) == numbers


@given(st.lists(st.text('ab ,;"', min_size=1).map(str.strip).filter(bool), min_size=1))
def test_values_are_read_back_as_they_were_written(values):
    assert read_values(values_text(values)) == values


@pytest.mark.parametrize("text", ["a, b c, d", "a;b c; d;", "a\r\nb c\r\n\r\nd", "a,\nb c, d"])
def test_values_are_split_at_any_one_separator(text):
    assert read_values(text) == ["a", "b c", "d"]


def test_the_design_form_refuses_what_it_would_have_to_guess(admin, api):
    typed = {"attribute-0": "amount", "kind-0": "bins", "values-0": "1 200", "batch_size": "1.000"}
    admin.open(DETAILS).press("Add an attribute").press(
        "Create", BASICS | typed | {"attribute-1": "city", "values-1": "Leeds, York\nBath"}, status=422
    )

    assert "one number or several" in admin.error_beside("values-0")
    assert "Write 1000 or 1" in admin.error_beside("batch_size")
    assert "in the same way" in admin.error_beside("values-1")

    admin.press("Create", {"values-0": "1 200; 5 000", "batch_size": "1 000", "values-1": '"Leeds, North"; York'})

    settings = api.get("/experiments/1")["settings"]
    assert settings["context"] == {"amount": {"bins": [1200, 5000]}, "city": {"values": ["Leeds, North", "York"]}}
    assert settings["batch_size"] == 1000


def test_a_cost_survives_saving_and_is_not_dropped_if_it_cannot_be_read(admin, api):
    experiment = api.create(cost_per_day=1.125)

    admin.open(f"/experiments/{experiment}/setup").press("Save", {"name": "Renamed"})
    admin.press("Save", {"cost_per_day": "2,500"}, status=422)

    assert api.get(f"/experiments/{experiment}")["settings"]["cost_per_day"] == 1.125


def test_a_doubtful_number_of_cases_to_watch_leads_back_to_its_form(admin):
    admin.open("/experiments/new").press("Continue without", {"observe": "2.000"})

    assert (admin.path, "Write 2000 or 2" in admin.text) == ("/experiments/new", True)
