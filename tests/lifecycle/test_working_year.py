"""One process through a year, as an owner who looks in once a week would run it."""

from datetime import datetime

import numpy as np

from tests.support.api import at

DAY, WEEK, CASES_A_WEEK = 86400, 7 * 86400, 80


class Office:
    """Starts a week's cases, and reports each end in the week in which it falls."""

    def __init__(self, api):
        self.api, self.rng, self.week, self.ends = api, np.random.default_rng(0), 0, []
        self.days = {"old": 6.0, "sloppy": 5.0, "fast": 3.0, "next": 2.0}  # Each variant's median.

    def durations(self, variant, size=None):
        return self.days[variant] * DAY * self.rng.lognormal(0, 0.6, size)

    def work(self):
        times = (self.week + np.arange(CASES_A_WEEK) / CASES_A_WEEK) * WEEK
        starts = [{"key": f"{self.week}-{i}", "started_at": at(time)} for i, time in enumerate(times)]
        cases = self.api.bulk("instances", starts)
        for time, case in zip(times, cases, strict=True):
            outcome = "failed" if case["variant"] == "sloppy" and self.rng.random() < 0.4 else "completed"
            self.ends.append((time + self.durations(case["variant"]), case["key"], outcome))
        self.week += 1
        due = [{"key": key, "ended_at": at(end), "outcome": how} for end, key, how in self.ends if end < self.now]
        self.ends = [each for each in self.ends if each[0] >= self.now]
        assert not [result for result in self.api.bulk("completions", due) if "error" in result]
        return cases

    @property
    def now(self):
        return self.week * WEEK


def served(cases):
    return {case["variant"] for case in cases}


def compared(proposal):
    return sum(each["started"] for each in proposal["allocation"][0]["evidence"].values())


def test_a_year_of_changes_corrections_and_life_after_the_decision(api):
    office = Office(api)
    history = {"durations": office.durations("old", 400).tolist()}
    experiment = api.create(variants=[{"key": "old"}, {"key": "sloppy"}], history=history, batch_size=20)
    path = f"/experiments/{experiment}"

    def week():
        cases = office.work()
        return cases, api.learn(experiment, office.now)

    # The shares outlast the batch's size, and a flagged variant loses its share with nobody looking.
    api.approve(experiment, until_next=True)
    while "sloppy" in served(cases := week()[0]):
        assert {case["reason"] for case in cases} == {"batch"}
        assert office.week < 8
    assert api.get(path)["suggested_batch_size"] in (100, 110)

    # It is retired, and another variant takes its place.
    api.post(f"{path}/variants/sloppy/retire")
    api.post(f"{path}/variants", {"key": "fast"}, status=201)
    assert api.learn(experiment, office.now)["allocation"][0]["probabilities"] == {"old": 0.5, "sloppy": 0, "fast": 0.5}
    assert api.get(path)["waiting_for"] == "approval"
    for _ in range(8):
        api.approve(experiment, until_next=True)
        cases, proposal = week()
        assert "sloppy" not in served(cases)
    assert proposal["impact"]["proven"]

    # An outage spoilt last week's cases, so they are voided. One case is reopened, as it had not really ended.
    outage = {"started_from": at(office.now - WEEK), "started_before": at(office.now), "outcome": "void"}
    api.call("PATCH", f"{path}/instances", outage)
    office.ends = [each for each in office.ends if not each[1].startswith(f"{office.week - 1}-")]
    assert api.call("PATCH", "/processes/loans/instances?key=0-0", {"outcome": None})["ended_at"] is None
    assert compared(api.learn(experiment, office.now)) == compared(proposal) - CASES_A_WEEK

    # The final proposal comes while cases still run.
    api.post(f"{path}/cool-off")
    while (final := api.learn(experiment, office.now)) is None:
        assert datetime.fromisoformat(api.get(path)["final_proposal_expected_at"]) > datetime.fromisoformat(
            at(office.now)
        )
        office.work()
    assert final["allocation"][0]["evidence"]["fast"]["running"] > 0
    assert api.get(path)["waiting_for"] == "decision"
    api.post(f"{path}/decision", {"proposal_id": final["id"], "holdout": 0.1})

    # The holdout shows the gain.
    cases = [case for _ in range(12) for case in office.work()]
    assert {(case["variant"], case["reason"]) for case in cases} == {("fast", "decided"), ("old", "holdout")}
    api.learn(experiment, office.now)
    realised = api.get(path)["realised"]
    assert realised["cases"] == len(cases)
    assert 0 < realised["time_saved"]["low"] < realised["time_saved"]["estimate"] < 5 * DAY
    assert api.get(path)["waiting_for"] is None

    # The winner turns bad. It is rolled back, and once it is repaired the decision is made again.
    office.days["fast"], turned = 12.0, office.week
    while api.get(path)["waiting_for"] != "review":
        _, proposal = week()
        assert office.week < turned + 12
    assert proposal["allocation"][0]["recommended"] == "old"
    api.post(f"{path}/rollback")
    assert served(office.work()) == {"old"}
    office.days["fast"] = 3.0
    api.post(f"{path}/decision", {"winners": [{"segment": {}, "variant": "fast"}]})
    assert served(office.work()) == {"fast"}

    # A follow-up tries the next idea against what the decision serves, on a fresh history.
    for _ in range(8):
        office.work()
    history = {"id": api.post(f"{path}/histories")["id"]}
    variants = [{"key": "old"}, {"key": "next"}]
    follow_up = api.create(variants=variants, history=history, inherits=True)
    assert served(office.work()) == {"fast"}
    while office.week < 52:
        api.approve(follow_up, until_next=True)
        assert served(office.work()) <= {"fast", "next"}
        proposal = api.learn(follow_up, office.now)
    assert (proposal["allocation"][0]["recommended"], proposal["impact"]["proven"]) == ("next", True)

    actions = {entry["action"] for entry in api.get(f"{path}/audit?limit=100")["items"]}
    assert actions >= {"share_withdrawn", "variant_retired", "variant_added", "decided"}
