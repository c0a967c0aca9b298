import zlib

import pytest

from models import Proposal, writing

CASES_PER_YEAR = 365.25 * 86400  # One a second.


def quicker_by(seconds):
    return lambda instance: 130 + zlib.crc32(instance["key"].encode()) % 60 - seconds * (instance["variant"] == "new")


def played(api, seconds, cases=400, **settings):
    experiment = api.create(**settings)
    api.approve(experiment, batch_size=10_000)
    api.play(cases, quicker_by(seconds))
    return experiment


def test_there_is_no_impact_while_the_default_is_recommended(api):
    assert api.proposal(api.create("first"))["impact"] is None
    assert api.learn(played(api, -20))["impact"] is None


def test_a_gain_comes_with_its_interval_its_horizon_and_its_proof(api):
    proposal = api.learn(played(api, 20))

    impact, evidence = proposal["impact"], proposal["allocation"][0]["evidence"]["new"]
    assert 10 < impact["time_saved"]["low"] < 20 < impact["time_saved"]["high"] < 30
    assert (impact["horizon"], impact["proven"], "money_per_year" in impact) == (1.5 * 195, True, False)
    figures = [evidence[name] for name in ("time_saved", "time_saved_low", "time_saved_high")]
    assert list(impact["time_saved"].values()) == pytest.approx(figures)


def test_segments_that_keep_the_default_count_with_no_saving(api):
    experiment = api.create(context={"kind": {"values": ["a", "b"]}})
    api.approve(experiment, batch_size=800)
    fates = {"a": quicker_by(20), "b": quicker_by(-20)}
    api.play(800, lambda each: fates[each["segment"]["kind"]](each), context=lambda i: {"kind": "abbb"[i % 4]})

    saved = api.learn(experiment)["impact"]["time_saved"]

    assert 0 < saved["low"] < 5 < saved["high"] < 10


def test_a_cost_per_day_turns_the_time_into_money_until_it_is_removed(api):
    experiment = played(api, 20, cost_per_day=12.5)

    impact = api.learn(experiment)["impact"]
    api.call("PATCH", f"/experiments/{experiment}", {"name": "Renamed", "goal": None})
    kept = api.learn(experiment)["impact"]
    api.call("PATCH", f"/experiments/{experiment}", {"cost_per_day": None})

    expected = {name: seconds / 86400 * 12.5 * CASES_PER_YEAR for name, seconds in impact["time_saved"].items()}
    assert impact["money_per_year"] == pytest.approx(expected, rel=0.01)
    assert kept == impact
    assert "money_per_year" not in api.learn(experiment)["impact"]


def test_a_proof_outlasts_weaker_results_but_does_not_reach_back_in_time(api):
    experiment = played(api, 15, cases=200)
    assert api.learn(experiment, as_of=1000)["impact"]["proven"]
    api.play(1200, quicker_by(-1), first=1000)

    later, earlier = api.learn(experiment, as_of=3000), api.learn(experiment, as_of=150)

    assert later["impact"]["proven"]
    assert not (earlier["impact"] or {}).get("proven")


def test_a_proposal_of_the_first_release_reads_as_before_and_lends_no_proof(api, app):
    experiment = played(api, 0)
    proposal = api.learn(experiment)
    row = proposal["allocation"][0] | {"winner": "new", "recommended": "new"}
    for evidence in row["evidence"].values():
        del evidence["time_saved_low"], evidence["time_saved_high"], evidence["changed"]
    with app.app_context(), writing() as session:
        content = {"allocation": [row], "warnings": [], "progress": proposal["progress"]}
        session.get_one(Proposal, proposal["id"]).content = content

    stored = api.proposal(experiment)

    assert (stored["allocation"], stored["impact"]) == ([row], None)
    assert api.post(f"/proposals/{proposal['id']}/what-if", {"allocation": [row]})["edited"]["reward"] > 0
    assert api.learn(experiment)["allocation"][0]["winner"] is None
