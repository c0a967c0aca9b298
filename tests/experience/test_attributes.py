import numpy as np
import pytest

from app.experience import codebook, instances
from app.learning.data.experience import Experience
from app.learning.data.rules import Among, Between
from app.runs import findings
from tests.support.rules import LARGE, NORTH, OPEN, dictate, loan


@pytest.fixture
def given(api, monkeypatch):
    """Does a run, and returns the setup and the instances that the learner was given."""

    def learn(experiment):
        seen, advise = [], findings.advise

        def watched(setup, experience, *rest):
            seen.extend([setup, Experience.joined(list(experience))])
            return advise(setup, seen[1:], *rest)

        with monkeypatch.context() as patch:
            patch.setattr(findings, "advise", watched)
            api.learn(experiment, 1000)
        return seen

    return learn


def test_each_case_comes_with_its_attributes_and_the_shares_that_it_was_drawn_from(api, monkeypatch, given):
    monkeypatch.setattr(instances, "CHUNK_ROWS", 7)
    experiment, routed = api.create(context=OPEN), []
    for batch, rules in enumerate([[], [NORTH, LARGE], [LARGE], [LARGE]]):
        dictate(monkeypatch, *rules)
        shares = [(1 + batch + 2 * row) / 16 for row in range(len(rules) + 1)]
        rows = zip(api.learn(experiment, 1000)["allocation"], shares, strict=True)
        allocation = [row | {"probabilities": {"old": share, "new": 1 - share}} for row, share in rows]
        api.approve(experiment, batch_size=8, allocation=allocation)
        routed += api.play(10, lambda _: 120, first=10 * batch, context=loan)[:8]
    dictate(monkeypatch, NORTH)
    api.learn(experiment, 1000)

    setup, rows = given(experiment)

    assert (setup.is_number, setup.shape, setup.rules_since, list(setup.policies)) == ((True, False), (2,), 3, [4])
    assert setup.rules == ((Between(0, 6000),), ())
    assert setup.previous_rules == ((Among(1, frozenset({0, 1})),), ())
    codes = ["Leeds", "York", "Hull", "Bath"]
    assert rows.attributes.tolist() == [
        [each["context"]["amount"], codes.index(each["context"]["branch"])] for each in routed
    ]
    assert rows.shares[np.arange(32), rows.variant].tolist() == [each["probability"] for each in routed]
    assert (rows.shares.sum(axis=1).tolist(), rows.segment.tolist()) == ([1] * 32, [0] * 32)


def test_a_value_is_shown_as_it_was_first_sent(api, monkeypatch):
    experiment = api.create(context={"branch": {"type": "category"}})
    api.approve(experiment)
    sent = [" Café 10 ", "CAFE\u0301 10", "café 9", 7, "7.0"]
    api.play(5, lambda _: 120, context=lambda i: {"branch": sent[i]})
    dictate(monkeypatch, {"branch": {"in": ["café 10", "CAFÉ 9", "7"]}})

    assert api.learn(experiment, 1000)["allocation"][0]["segment"] == {"branch": {"in": [7, "café 9", "Café 10"]}}


def test_attributes_that_the_learner_cannot_use_in_full_are_warned_of(api, monkeypatch, given):
    monkeypatch.setattr(codebook, "MAX_VALUES", 20)
    experiment = api.create(context=OPEN)
    api.approve(experiment)
    api.play(
        60,
        lambda _: 120,
        context=lambda i: {"amount": "1,500", "branch": f"id {i % 30}".upper() if i % 7 else f"id {i % 30}"},
    )

    _, rows = given(experiment)

    np.testing.assert_equal(rows.attributes[:, 1], 2 * [*range(20), *[np.nan] * 10])
    empty, crowded = api.proposal(experiment)["warnings"]
    assert empty.startswith("No case has had a number for “amount”")
    assert crowded.startswith("“branch” has over 20 different values")
