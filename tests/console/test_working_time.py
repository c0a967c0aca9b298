import pytest

from tests.calendars.test_counting import OFFICE
from tests.calendars.test_experiments import DAY, ends_on_monday, over_the_weekend
from tests.console.test_metrics import BASICS, DETAILS

CALENDAR = BASICS | {"working_time": "on", "timezone": "Europe/Berlin"}


def test_the_form_sets_a_calendar_only_when_asked_to(admin, api):
    admin.open(DETAILS).press("Create", CALENDAR | {"holidays": "DE", "deadline_hours": "40"})

    assert api.get("/experiments/1")["settings"]["calendar"] == OFFICE
    assert "Mon, Tue, Wed, Thu, Fri from 09:00 to 17:00 in Europe/Berlin, except" in admin.text
    assert "Within 40 h" in admin.text
    admin.open(DETAILS).press("Create", BASICS | {"process": "claims", "timezone": "UTC"})
    assert "Elapsed time, including nights" in admin.text


@pytest.mark.parametrize(
    ("typed", "wrong", "cause"),
    [
        ({"timezone": ""}, "timezone", "such as Europe/Berlin"),
        ({"opens": "nine"}, "opens", "such as 09:00"),
        ({"closes": "08:00"}, "closes", "end after it begins"),
        ({"holidays": "XX"}, "holidays", "such as DE"),
        ({day: [] for day in OFFICE["days"]}, "days", "at least one day"),
    ],
)
def test_a_mistake_is_shown_beside_its_input(admin, typed, wrong, cause):
    admin.open(DETAILS).press("Create", CALENDAR | typed, status=422)

    assert cause in admin.error_beside(wrong)


@pytest.mark.parametrize("has_starts", [True, False])
def test_the_form_says_beforehand_if_the_history_cannot_take_a_calendar(admin, api, has_starts):
    header, start = ("start,", "2024-03-04T09:00:00Z,") if has_starts else ("", "")
    content = f"{header}duration_seconds\n" + "".join(f"{start}{100 + n}\n" for n in range(100))
    history = api.upload("POST", "/histories", content.encode()).json["id"]

    admin.open(f"/experiments/new/details?id={history}")

    assert ("says when each case started" not in admin.text) == has_starts


def test_pages_say_that_they_show_working_time_and_give_it_in_hours(viewer, api):
    experiment = over_the_weekend(api, lambda case: ends_on_monday(2) + 3 * DAY * (case["variant"] == "old"))
    proposal = api.learn(experiment, 20 * DAY)["id"]

    for path in (f"/proposals/{proposal}", f"/experiments/{experiment}/instances"):
        assert "durations count working time" in viewer.open(path).text
        assert "26 h" in viewer.text
    assert "Working time since the case started" in viewer.open(f"/experiments/{experiment}").text
