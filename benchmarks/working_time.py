"""A learning run with and without a calendar, on the same instances."""

import argparse
import time
from statistics import median

from app.runs.learning_run import learn
from app.runtime import now
from benchmarks.support.databases import add_experiment, available_kinds, databases, opened, settle
from benchmarks.support.report import print_table, seconds

ROUNDS = 5
OFFICE = {
    "timezone": "Europe/Berlin",
    "days": ["mon", "tue", "wed", "thu", "fri"],
    "hours": ["09:00", "17:00"],
    "holidays": "DE",
}


def measure(experiment):
    """The seconds of one run, and those of them that this process spent on a core."""
    began = time.process_time()
    return seconds(lambda: learn(experiment, now(), "benchmark", may_repeat=True)), time.process_time() - began


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"])
    parser.add_argument("--instances", type=int, default=1_000_000)
    options, rows = parser.parse_args(), []
    for kind in available_kinds(options.database):
        with databases(kind) as (_, new_url), opened(new_url()) as app:
            plain = add_experiment(app, "plain", options.instances)
            office = add_experiment(app, "office", options.instances, calendar=OFFICE)
            settle(app)
            with app.app_context():
                rounds = [(*measure(plain), *measure(office)) for _ in range(ROUNDS)]
        run, cpu, office_run, office_cpu = map(median, zip(*rounds, strict=True))
        rows.append(
            (kind, f"{run:.2f} s", f"{office_run:.2f} s", f"{office_run / run:.2f}x", f"{office_cpu / cpu:.2f}x")
        )
    print_table(["Database", "Elapsed time", "Working time", "Ratio", "Ratio of CPU time"], rows)
