"""A follow-up's history, from the cases that got what the decision serves."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.decisions import CUSTOMER, FOLLOW_UP, by_customer, decide
from tests.support.rules import LARGE, dictate, loan, played

SECONDS = {("business", "new"): 100, ("private", "old"): 1100, ("business", "old"): 5000, ("private", "new"): 5000}


def customer(i):
    return {"customer": "business" if i % 2 else "private"}


def duration(instance):
    return SECONDS[instance["segment"]["customer"], instance["variant"]]


def test_it_has_only_the_winners_cases_in_the_mix_in_which_cases_arrive(api):
    experiment = api.create(context=CUSTOMER)
    api.play(300, duration, context=customer)  # Before the first batch, only private customers get their winner.
    shares = {"old": 0.2, "new": 0.8}
    rows = [{"segment": row["segment"], "probabilities": shares} for row in by_customer("new", "old")]
    api.approve(experiment, batch_size=2000, allocation=rows)
    api.play(2000, duration, first=300, context=customer)
    decide(api, experiment, by_customer("new", "old"))

    report = api.post(f"/experiments/{experiment}/histories", status=201)

    assert (report["durations"]["min"], report["durations"]["max"]) == (100, 1100)
    # Without thinning it would be 300, and with the cases before the batch 730. Its standard error is 25.
    assert report["durations"]["mean"] == pytest.approx(600, abs=115)
    assert report["interarrival"] == 1


def test_cases_of_a_changed_decision_and_of_the_holdout_are_left_out(api, monkeypatch):
    def rules(large, others):
        return [{"segment": LARGE, "variant": large}, {"segment": {}, "variant": others}]

    experiment = played(api, 20)  # Its cases take 110 or 180 seconds.
    dictate(monkeypatch, LARGE)
    api.learn(experiment, as_of=1000)
    decide(api, experiment, rules("new", "new"))
    api.play(101, lambda _: 9000, first=100, context=loan)  # The last is small, and so rules out all before it.
    api.post(f"/experiments/{experiment}/decision", {"winners": rules("new", "old"), "holdout": 0.2})
    api.play(200, lambda instance: 9000 if instance["reason"] == "holdout" else 500, first=300, context=loan)

    report = api.post(f"/experiments/{experiment}/histories")

    assert (report["durations"]["median"], report["durations"]["max"]) == (500, 500)


def test_running_cases_count_with_their_age_and_a_calendar_applies(api):
    experiment = api.create()
    decide(api, experiment, [{"segment": {}, "variant": "new"}])
    present, day = datetime.now(UTC), timedelta(days=1)
    # One case has started every six hours. They take one and ten days by turns, so only slow ones still run.
    cases = [(str(i), present - (i + 0.5) * day / 4, (10 if i % 2 else 1) * day) for i in range(160)]
    api.bulk("instances", [{"key": key, "started_at": start.isoformat()} for key, start, _ in cases])
    ends = [
        {"key": key, "ended_at": (start + took).isoformat()} for key, start, took in cases if start + took < present
    ]
    api.bulk("completions", ends)

    report = api.post(f"/experiments/{experiment}/histories")
    calendar = {
        "timezone": "UTC",
        "days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"],
        "hours": ["09:00", "17:00"],
    }
    heir = api.create(**FOLLOW_UP, history={"id": report["id"]}, calendar=calendar)

    assert report["open_cases"] == 22
    assert report["durations"]["mean"] == pytest.approx(5.5 * 86400)
    assert "rough" in report["notes"][0]
    quantiles = api.get(f"/experiments/{heir}")["history"]["quantiles"]
    assert (quantiles[0], quantiles[-1]) == pytest.approx((8 * 3600, 80 * 3600))


def test_too_few_ends_are_refused_with_what_to_do_instead(api):
    experiment = api.create()

    def refusal():
        return api.post(f"/experiments/{experiment}/histories", status=409)["detail"]

    assert "last decision" in refusal()
    decide(api, experiment, [{"segment": {}, "variant": "new"}])
    assert "has 0. Let the follow-up watch" in refusal()
    api.play(200, lambda instance: 100 if int(instance["key"][5:]) < 60 else None)
    assert "still running" in refusal()
