"""The collector reads the same ends again and again, and must not undo a correction."""

from datetime import timedelta

from tests.engines.fakes.server import now
from tests.engines.scenes import on, stored


@on("camunda7")
def test_corrections_outlast_the_engines_history(api, fake, experiment):
    started_at, cases = now() - timedelta(minutes=1), {"reopened": None, "completed": "completed"}
    for key in cases:
        variant = api.route(key, started_at=started_at.isoformat())["variant"]
        fake.add(f"loan-{variant}", key, started_at, now(), cancelled=key == "completed")
    api.complete("reopened")
    api.learn(experiment)
    assert [stored(api, key)["outcome"] for key in cases] == ["completed", "cancelled"]

    for key, outcome in cases.items():
        api.call("PATCH", f"/processes/loans/instances?key={key}", {"outcome": outcome})
    api.learn(experiment)

    assert {key: stored(api, key)["outcome"] for key in cases} == cases
