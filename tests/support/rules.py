"""Experiments with open attributes. Tests of what happens to rules can dictate which ones the learner finds."""

from dataclasses import replace

import numpy as np

from app.experience.codebook import Codebook
from app.learning.data.rules import ONE_RULE, first_match
from app.learning.learner import advise
from app.runs import findings

OPEN = {"amount": {"type": "number"}, "branch": {"type": "category"}}
BRANCHES = ["Leeds", "York", "Hull", "Bath"]
LARGE = {"amount": {"from": 6000, "below": None}}
NORTH = {"branch": {"in": ["Leeds", "York"]}}


def loan(i):
    return {"amount": i * 37 % 100 * 100, "branch": BRANCHES[i % 4]}


def dictate(monkeypatch, *rules, flagged=()):
    """From now on the learner finds these rules and one for the rest, and judges them like declared segments.

    In the rules whose positions are `flagged`, `new` is said to fail more.
    """
    codebooks = []

    def codebook(design):
        codebooks.append(Codebook(design))
        return codebooks[-1]

    def advise_on_rules(setup, experience, *rest):
        chunks, found = list(experience), codebooks[-1].encode([*rules, {}])
        declared = replace(setup, shape=(len(found),), policies={}, previous=None, is_number=(), rules=ONE_RULE)
        rows = [replace(c, segment=first_match(found, c.attributes), attributes=None, shares=None) for c in chunks]
        flags = np.zeros(declared.table, np.bool_)
        flags[list(flagged), 1] = True
        return replace(advise(declared, rows, *rest), rules=found, flags={"fails_more": flags})

    monkeypatch.setattr(findings, "Codebook", codebook)
    monkeypatch.setattr(findings, "advise", advise_on_rules)


def played(api, count=200, process="loans", **settings):
    """An experiment after one batch, in which `new` was quicker for large amounts and slower for the others."""
    experiment = api.create(process, **{"context": OPEN} | settings)
    api.approve(experiment, batch_size=count)
    api.play(count, fate, context=loan, process=process)
    return experiment


def fate(instance):
    return 110 if (instance["variant"] == "new") == (instance["context"]["amount"] >= 6000) else 180


def only(*variants, rules):
    """An allocation that gives each rule's cases to one variant."""
    return [
        {"segment": rule, "probabilities": {key: float(key == variant) for key in ("old", "new")}}
        for rule, variant in zip(rules, variants, strict=True)
    ]
