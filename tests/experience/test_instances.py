from datetime import timedelta

import numpy as np
import pytest

from app.experience import instances
from app.learning.data.experience import Status
from tests.support.api import LONG_AGO, at

FATES = [(0, "completed"), (30, "completed"), (30, "cancelled"), (500, "failed"), (30, "void"), None]


@pytest.mark.parametrize("chunk_rows", [1, 7, 1000])
def test_the_learner_reads_exactly_what_was_known_at_the_time(api, app, monkeypatch, chunk_rows):
    monkeypatch.setattr(instances, "CHUNK_ROWS", chunk_rows)
    experiment = api.create(context={"size": {"bins": [1, 2]}}, batch_size=1000)
    api.route("before any batch", started_at=at(0))
    split = {"old": 1 / 3, "new": 2 / 3}
    api.approve(
        experiment, allocation=[row | {"probabilities": split} for row in api.proposal(experiment)["allocation"]]
    )
    routed = api.play(60, lambda each: FATES[int(each["key"][5:]) % 6], context=lambda i: {"size": i // 20})

    with app.app_context():
        chunks = list(instances.read_experience(experiment, LONG_AGO + timedelta(seconds=50), variants=2))

    expected = []
    for i, instance in enumerate(routed[:51]):
        duration, outcome = FATES[i % 6] or (np.inf, None)
        ending = Status.COMPLETED if outcome == "completed" else Status.FAILED
        served = i // 20, list(split).index(instance["variant"]), instance["probability"], 1
        if outcome != "void":
            expected.append((*served, 50 - i, min(duration, 50 - i), ending if duration <= 50 - i else Status.RUNNING))
    names = ("segment", "variant", "probability", "batch", "age", "duration", "status")
    assert [row for chunk in chunks for row in zip(*(getattr(chunk, name) for name in names), strict=True)] == expected
