"""Engines write times, keys, outcomes and metrics in their own ways."""

import pytest

from tests.support.api import at


@pytest.fixture(autouse=True)
def experiment(api):
    return api.create()


def test_every_spelling_of_a_time_reads_the_same(api, subtests):
    for number, sent in enumerate(
        [
            "2020-03-01T10:00:00.25+01:00[Europe/Berlin]",
            "2020-03-01T09:00:00.250000000Z[GMT]",
            "2020-03-01T09:00:00.25@Etc/UTC",
            "2020-03-01T10:00:00.25@Europe/Berlin",
            "2020-03-01T10:00:00.25+01:00@Europe/Berlin",
            "2020-03-01T11:00:00.25+02:00[GMT+02:00]",
            1583053200250,
            1583053200250.0,
            "1583053200250",
        ]
    ):
        with subtests.test(repr(sent)):
            assert api.route(f"k{number}", started_at=sent)["started_at"] == "2020-03-01T09:00:00.250000Z"


def test_a_time_that_could_be_misread_is_refused(api, subtests):
    for sent, cause in [
        (1583053200, "milliseconds"),
        (1583053200250000, "milliseconds"),
        (10**400, "milliseconds"),
        (float("nan"), "milliseconds"),
        (True, "RFC 3339"),
        ("2020-03-01T10:00:00@Europe/Atlantis", "time zone"),
        ("2020-03-01T10:00:00@Europe", "time zone"),
        ("2020-03-01T10:00:00[../UTC]", "time zone"),
    ]:
        with subtests.test(f"{sent!r:.50}"):
            problem = api.route("a", started_at=sent, status=422)
            assert (problem["field"], cause in problem["detail"]) == ("started_at", True)


def test_a_numeric_key_is_the_same_as_its_digits(api):
    first = api.route(9007199254740993, status=201)

    assert first["key"] == "9007199254740993"
    assert api.route("9007199254740993", status=200) == first
    assert api.complete(9007199254740993)["outcome"] == "completed"
    assert api.route(17.0)["key"] == "17"
    assert api.bulk("completions", [{"key": 18}])[0]["key"] == "18"


@pytest.mark.parametrize(
    ("sent", "outcome"), [("COMPLETED", "completed"), ("canceled", "cancelled"), ("CANCELED", "cancelled")]
)
def test_an_outcome_may_be_in_capitals_or_american(api, sent, outcome):
    api.route("a")

    assert api.complete("a", outcome=sent)["outcome"] == outcome


def test_a_null_metric_is_not_reported_yet_and_true_counts_as_one(api):
    api.route("a", started_at=at(0))

    ended = api.complete("a", outcome="failed", metrics={"cost": None, "reworked": True, "appealed": False})

    assert ended["metrics"] == {"reworked": 1, "appealed": 0}
    assert api.complete("a", metrics={"reworked": None}) == ended
    assert api.complete("a", metrics={"cost": 5, "reworked": 1})["metrics"] == ended["metrics"] | {"cost": 5}
