"""A whole learning run, from SQL to the stored proposal, beside a bare Vowpal Wabbit loop; and many runs at once."""

import argparse
import multiprocessing
import subprocess
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import numpy as np
import psutil
import vowpalwabbit
from sqlalchemy import func, select, update

from app.experience.codebook import Codebook
from app.experience.instances import read_experience
from app.experiments.design import design_of
from app.experiments.store import find_experiment
from app.runs.learning_run import learn
from app.runtime import now
from benchmarks.support.databases import add_experiment, available_kinds, databases, opened, settle
from benchmarks.support.report import print_table, seconds
from models import Experiment, LearningRun, db, writing
from tests.support.live import COMMAND, environment, eventually

LOOP_EXAMPLES = 10_000  # The loop costs the same for each example, so its time is scaled to larger counts.
OPEN_EXPERIMENTS = 200


def loop_seconds(segments, variants):
    rng = np.random.default_rng(0)

    def example():
        chosen, label = rng.integers(variants), f"0:{rng.random():.2f}:{1 / variants} "
        actions = (f"{label if variant == chosen else ''}|Action v{variant}" for variant in range(variants))
        return [f"shared |User s{rng.integers(segments)}", *actions]

    examples = [example() for _ in range(LOOP_EXAMPLES)]
    agent = vowpalwabbit.Workspace("--cb_explore_adf -q UA --epsilon 0.025", quiet=True)
    return seconds(lambda: [agent.learn(each) for each in examples])


def read_all(experiment):
    design = design_of(find_experiment(experiment))
    return sum(map(len, read_experience(experiment, now(), len(design.variants), codebook=Codebook(design))))


def size_text(instances, segments, variants, open_attributes, _rounds):
    rows = f"{open_attributes} open attributes" if open_attributes else f"{segments:,}"
    return f"{instances:,} instances, {rows} x {variants}"


def measure_run(url, experiment, instances, segments, variants, _open_attributes, rounds):
    """In a new process, so that the peak memory is this run's."""
    done, process, peak = threading.Event(), psutil.Process(), [0]

    def watch_memory():
        while not done.wait(0.02):
            peak.append(process.memory_info().rss)

    threading.Thread(target=watch_memory, daemon=True).start()
    with opened(url) as app, app.app_context():
        found = [
            (
                seconds(lambda: learn(experiment, now(), "benchmark", may_repeat=True)),
                seconds(lambda: read_all(experiment)),
                loop_seconds(segments, variants) * instances / LOOP_EXAMPLES,
            )
            for _ in range(rounds)
        ]
    done.set()
    run, reading, loop = map(median, zip(*found, strict=True))
    return f"{run:.2f} s", f"{reading:.2f} s", f"{loop:.2f} s", f"{run / loop:.2f}x", f"{max(peak) / 2**20:.0f} MB"


def many_at_once(app, url):
    """All are due at the same moment, behind the large experiments that the database already holds."""
    for number in range(OPEN_EXPERIMENTS):
        add_experiment(app, f"many-{number}", 1000)
    with app.app_context():
        with writing() as session:
            session.execute(update(LearningRun).values(activity=0))  # Everything is news again.
            due = len(session.scalars(update(Experiment).values(learning_due_at=now()).returning(Experiment.id)).all())
        served = select(func.count(LearningRun.experiment_id.distinct())).filter_by(
            started_by="scheduler", status="succeeded"
        )

        def all_are_served():
            db.session.rollback()
            return db.session.scalar(served) == due

        began = time.perf_counter()
        with subprocess.Popen([COMMAND, "worker"], env=environment(url), stderr=subprocess.DEVNULL) as worker:
            try:
                eventually(all_are_served, 300)
            finally:
                worker.terminate()
    return (
        f"One scheduler, {due} experiments due at once: all had their run after {time.perf_counter() - began:.0f} s.\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    parser.add_argument("--instances", type=int, default=1_000_000)
    options = parser.parse_args()
    many = options.instances
    sizes = [(10_000, 4, 2, 0, 3), (many, 4, 2, 0, 1), (many // 10, 1000, 20, 0, 1), (many, 4, 2, 20, 1)]
    for kind in available_kinds(options.database):
        with databases(kind) as (_, new_url), opened(url := new_url()) as app:
            experiments = [add_experiment(app, f"p{number}", *size[:4]) for number, size in enumerate(sizes)]
            settle(app)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
                rows = [
                    (size_text(*size), *fresh.submit(measure_run, url, each, *size).result())
                    for each, size in zip(experiments, sizes, strict=True)
                ]
            print_table([f"{kind}: segments x variants", "Run", "Its reading", "Loop", "Of loop", "Peak memory"], rows)
            print(many_at_once(app, url))
