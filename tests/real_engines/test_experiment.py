"""A whole experiment, through the installed command alone."""

import json
import subprocess
import time
from collections import Counter
from datetime import datetime

from tests.real_engines.scenes import Scene
from tests.support.live import COMMAND, environment, running_service

CASES = 120
CLERK_SECONDS = 3
HISTORY = [CLERK_SECONDS * step / 10 for step in range(5, 15)]
# Every twentieth case meets each of these fates. The rest complete.
FATES = {
    0: ({"fate": "errs"}, "failed"),
    1: ({"fate": "terminates"}, "failed"),
    2: ({"fate": "hangs"}, "cancelled"),
    3: ({"fate": "hangs"}, None),
}


def test_an_experiment_outlives_a_crash_and_prefers_the_quicker_variant(host, process, engines, database_url, tmp_path):
    settings = {"engines": json.dumps({"main": engines["main"]})}
    cases = {f"case-{number}": FATES.get(number % 20, ({}, "completed")) for number in range(CASES)}
    keys = list(cases)

    def service():
        return running_service(tmp_path, database_url, "--workers", "1", **settings)

    def command(*arguments):
        env = environment(database_url, **settings)
        done = subprocess.run([COMMAND, "engine", *map(str, arguments)], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def open_cases(some):
        return {key: scene.open_case(key, **cases[key][0]) for key in some}

    def clerk_works():
        tasks = host.user_tasks(scene.slow)
        time.sleep(CLERK_SECONDS)
        for task in tasks:
            host.complete(task)

    with service() as first:
        scene = Scene(first.api, host, process)
        scene.create(history={"durations": HISTORY}, batch_size=CASES)
        command("wrap", scene.experiment, "--deploy", "--wait-seconds", 3600)
        first.api.approve(scene.experiment)
        wrappers = open_cases(keys[:40])
        scene.until(lambda: len(scene.runs()) == 40)
        assert f"fits experiment {scene.experiment}" in command("check")
        wrappers |= open_cases(keys[40:80])
    # The service has been killed in the midst of its work. Cases go on arriving and ending.
    wrappers |= open_cases(keys[80:])
    clerk_works()

    with service() as second:
        api = scene.api = second.api
        scene.until(lambda: len(scene.runs()) >= CASES)
        clerk_works()
        for key, (_, outcome) in cases.items():
            if outcome == "cancelled":
                host.cancel(wrappers[key])
        stuck = {key for key, (_, outcome) in cases.items() if outcome is None}
        scene.until(lambda: scene.open_wrappers() == stuck)
        proposal = api.learn(scene.experiment)
        stored, counts = scene.stored(), api.get(f"/experiments/{scene.experiment}")["counts"]

    assert Counter(run.key for run in scene.runs()) == Counter(keys)
    assert {key: instance["outcome"] for key, instance in stored.items()} == {key: cases[key][1] for key in keys}
    for run in scene.runs():
        instance = stored[run.key]
        assert (f"{process}-{instance['variant']}", instance["reason"]) == (run.definition, "batch")
        if run.ended_at:
            times = [datetime.fromisoformat(instance[time]) for time in ("started_at", "ended_at")]
            assert (instance["engine_instance_id"], *times) == (run.id, run.started_at, run.ended_at)
    assert [counts[each] for each in ("started", "completed", "failed", "cancelled", "void")] == [CASES, 96, 12, 6, 0]
    [row] = proposal["allocation"]
    assert row["probabilities"]["quick"] > row["probabilities"]["slow"]
