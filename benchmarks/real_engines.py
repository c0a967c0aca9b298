"""Starting, collecting and wrapping on the real engines of `examples/engines`, through the live service."""

import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from app.engines.clients import connect
from app.engines.settings import EngineSettings
from benchmarks.engines import seconds
from examples.engines.hosts import HOSTS, missing_tools, running_host
from tests.engines.models import model
from tests.real_engines.scenes import Scene
from tests.support.live import eventually, free_port, running_service

COLLECTED, WRAPPED, SINGLE_CASES = 10_000, 1000, 21


def experiment(api, host, process):
    """Both variants end at once. The batch never fills, so the scheduler collects only once, at the beginning."""
    scene = Scene(api, host, process)
    variants = [{"key": definition, "definition": definition} for definition in (scene.slow, scene.quick)]
    scene.experiment = api.create(
        process, engine="main", variants=variants, default_variant=scene.slow, batch_size=2 * COLLECTED
    )
    for definition in (scene.slow, scene.quick):
        api.upload("PUT", f"/experiments/{scene.experiment}/bpmn?variant={definition}", model(definition, waits=False))
    api.approve(scene.experiment)
    eventually(lambda: api.get(f"/experiments/{scene.experiment}/engine")["collected_at"])
    return scene


def completed(scene):
    return scene.api.get(f"/experiments/{scene.experiment}")["counts"]["completed"]


def collection_seconds(scene):
    """A whole learning run that finds every instance ended."""
    scene.api.bulk("instances", [{"key": f"k{number}", "start": True} for number in range(COLLECTED)], scene.process)
    eventually(lambda: not scene.api.get(f"/experiments/{scene.experiment}/engine-starts")["items"], 900, pause=1)
    assert completed(scene) == 0
    taken = seconds(scene.api.learn, scene.experiment)
    assert completed(scene) == COLLECTED
    return taken


def wait_seconds(scene):
    """How long single cases wait for their variant, by the engine's own clock."""
    for number in range(SINGLE_CASES):
        scene.open_case(f"single-{number}")
        time.sleep(0.73)  # This is out of step with the worker's polling.
    eventually(lambda: completed(scene) == SINGLE_CASES)
    opened = {run.key: run.started_at for run in scene.runs(scene.wrapper)}
    return statistics.median((run.started_at - opened[run.key]).total_seconds() for run in scene.runs())


def wrapped(scene):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(scene.open_case, (f"k{number}" for number in range(WRAPPED))))
    eventually(lambda: completed(scene) == SINGLE_CASES + WRAPPED, 900, pause=0.25)


def measure(name, folder):
    with running_host(name, free_port(), folder / "engine.log") as host:
        settings = {"engines": json.dumps({"main": host.settings(timeout_seconds=60)}), "learning_interval": 86400}
        with running_service(folder, f"sqlite:///{folder}/db", "--workers", "1", **settings) as service:
            api = service.api
            api.learn(api.create("warm-up"))
            scene = experiment(api, host, "wrapped")
            wrapper = api.send("GET", f"/experiments/{scene.experiment}/wrapper?wait_seconds=3600").content
            connect(EngineSettings(**host.settings())).deploy(scene.wrapper, wrapper)
            wait, taken = wait_seconds(scene), seconds(wrapped, scene)
            collecting = collection_seconds(experiment(api, host, "collected"))
            release = api.post("/engines/main/check")["release"]
    print(f"| {name} {release} | {collecting:.1f} s | {wait:.1f} s | {WRAPPED / taken:.0f} |")


def main():
    if reason := missing_tools():
        print(f"Left out. {reason}.")
        return
    print(f"| Engine | Collect and learn {COLLECTED:,} | Wait for the variant | Wrapped cases/s |")
    print("| --- " * 4 + "|")
    for name in sys.argv[1:] or HOSTS:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Path(folder))


if __name__ == "__main__":
    main()
