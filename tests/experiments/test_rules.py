from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.experience.codebook import Codebook
from app.experiments.context.attributes import Attribute, packed_keys, unpacked_keys
from app.experiments.context.rules import RuleList
from app.experiments.context.wording import segment_text
from app.experiments.design import Design
from app.experiments.settings import StoredSettings
from app.learning.data.rules import first_match

ATTRIBUTES = {
    "amount": Attribute(type="number"),
    "branch": Attribute(type="category"),
    "tier": Attribute(values=["gold", "plain"]),
}
SPELLINGS = {"amount": [None, "many", 0, 1, "2", 3.0, 4], "branch": [None, "", "A", " a", "b", "C", "new", 1, True]}
CASES = [dict(zip(ATTRIBUTES, case, strict=True)) for case in product(*SPELLINGS.values(), ["gold", "PLAIN"])]


def among(*values):
    return st.fixed_dictionaries({"in": st.lists(st.sampled_from(values), min_size=1, unique=True).map(sorted)})


ends = st.fixed_dictionaries({"from": st.sampled_from([None, 1, 2]), "below": st.sampled_from([None, 3, 4])})
conditions = {"amount": ends, "branch": among("a", "b", "c", "true"), "tier": among("gold", "plain")}
rule_lists = st.lists(st.fixed_dictionaries({}, optional=conditions).filter(bool), max_size=4).map(
    lambda rules: RuleList(ATTRIBUTES, [*rules, {}])
)


@given(rule_lists)
def test_routing_and_the_learner_agree_on_the_rule_of_every_case(rules):
    settings = StoredSettings.model_construct(context=ATTRIBUTES)
    codebook = Codebook(Design(settings, ("old", "new"), 0, rules, None))
    encoded = codebook.encode(rules.labels)
    stored = [[each.stored(case[name]) for name, each in ATTRIBUTES.items()] for case in CASES]
    keys = unpacked_keys(b"".join(packed_keys(ATTRIBUTES.values(), values) for values in stored), len(ATTRIBUTES))

    table = codebook.table(keys, lambda rows: [stored[row] for row in rows])

    assert first_match(encoded, table).tolist() == [rules.find(case) for case in CASES]
    assert codebook.decode(encoded) == rules.labels


@given(rule_lists, rule_lists)
def test_rules_that_serve_the_same_case_overlap(first, second):
    overlaps = first.overlaps(second)

    assert all(second.find(case) in overlaps[first.find(case)] for case in CASES)
    assert all(others in ([index], []) for index, others in enumerate(first.overlaps(first)))


def test_rules_that_share_no_case_do_not_overlap():
    def cut_at(amount):
        return RuleList(ATTRIBUTES, [{"amount": {"from": amount, "below": None}}, {}])

    assert cut_at(5).overlaps(cut_at(9)) == [[0, 1], [1]]


@pytest.mark.parametrize(
    ("label", "index"),
    [
        ({"branch": {"in": ["YORK ", "leeds"]}, "amount": {"from": 6000.0}}, 0),
        ({}, 1),
        ({"amount": {"from": 6000, "below": None}}, None),
        ({"branch": {"in": ["York"]}, "amount": {"from": 6000}}, None),
        ({"branch": {"in": [["York"], {}]}, "amount": {"from": [], "to": 1}}, None),
        ({"branch": "York", "other": {"in": []}}, None),
    ],
)
def test_a_rule_is_recognised_in_any_spelling(label, index):
    rules = RuleList(ATTRIBUTES, [{"amount": {"from": 6000, "below": None}, "branch": {"in": ["Leeds", "York"]}}, {}])

    assert rules.index_of(label) == index


def test_a_categorys_key_stays_what_stored_instances_hold():
    assert Attribute(type="category").key_of(" LEEDS") == 46361603247804


@pytest.mark.parametrize("sent", [None, " ", "a\x00b", "\ud800", "x" * 201, ["York"], {}, np.nan, np.inf])
def test_what_cannot_be_a_value_is_missing(sent):
    assert [Attribute(type=kind).stored(sent) for kind in ("number", "category")] == [None, None]


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (
            {"amount": {"from": 6000.0, "below": None}, "branch": {"in": ["Leeds", "York"]}},
            "amount from 6,000 and branch Leeds or York",
        ),
        ({"score": {"from": 0, "below": 0.25}, "new": {"in": [True]}}, "score from 0 to below 0.25 and new true"),
        ({"clerk": {"in": list(range(30))}}, "clerk 0, 1, 2, 3 or 26 others"),
        ({}, "all other cases"),
    ],
)
def test_a_rule_reads_as_plain_words(rule, text):
    assert segment_text(rule, among=2) == text
