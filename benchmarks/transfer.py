"""Time `variantry copy-to-postgresql`, which the service is stopped for.

Run: python -m benchmarks.transfer [--instances 1000000]
"""

import argparse
import resource
import subprocess
import time

from benchmarks.support.databases import add_experiment, available_kinds, databases, opened
from tests.support.live import COMMAND, environment


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=1_000_000)
    count = parser.parse_args().instances
    if not available_kinds("postgresql"):
        return
    with databases("SQLite") as (_, new_file), databases("PostgreSQL") as (_, new_target):
        source, target = new_file(), new_target()
        with opened(source) as app:
            add_experiment(app, "loans", count)
        began = time.perf_counter()
        subprocess.run([COMMAND, "copy-to-postgresql", target], env=environment(source), check=True)
        seconds, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"{count:,} instances: {seconds:.0f} s, peak {peak / 1024:.0f} MB")


if __name__ == "__main__":
    main()
