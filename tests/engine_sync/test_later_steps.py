"""A later step whose cases are ended by the first process's engine."""

from datetime import timedelta

from tests.engines.fakes.server import now
from tests.engines.scenes import on


@on("camunda7")
def test_a_later_step_collects_from_the_first_engine_even_after_that_experiment_closed(api, fake, experiment):
    later, started_at = api.create("review", follows="loans"), now() - timedelta(minutes=3)
    variant = api.route("a", started_at=started_at.isoformat())["variant"]
    api.route("a", "review", started_at=(started_at + timedelta(minutes=1)).isoformat())
    api.post(f"/experiments/{experiment}/stop")
    fake.add(f"loan-{variant}", "a", started_at, now(), cancelled=True)

    api.learn(later)

    assert api.route("a", "review")["outcome"] == "cancelled"
