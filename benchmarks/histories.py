"""Time the history reader against polars alone, and measure its memory on XES.

Run: python -m benchmarks.histories [--events 1000000]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from app.history.options import ReadOptions
from app.history.pipeline import read_file
from app.history.reader import read_history

EVENTS_PER_CASE = 10
SPELLINGS = {"ISO 8601": "%Y-%m-%dT%H:%M:%S%.3f+01:00", "day first": "%d/%m/%Y %H:%M:%S"}


def event_log(events: int, spelling: str) -> pl.DataFrame:
    generator, cases = np.random.default_rng(0), events // EVENTS_PER_CASE
    waits = generator.exponential(3_600_000, (cases, EVENTS_PER_CASE)).cumsum(axis=1)
    milliseconds = 1.7e12 + 300_000 * np.arange(cases)[:, None] + waits
    return pl.select(
        case_id=pl.format("case-{}", pl.int_range(events) // EVENTS_PER_CASE),
        activity=pl.format("Activity {}", pl.int_range(events) % EVENTS_PER_CASE),
        timestamp=pl.Series(milliseconds.ravel().astype(np.int64)).cast(pl.Datetime("ms")).dt.strftime(spelling),
        resource=pl.format("user-{}", pl.Series(generator.integers(0, 200, events))),
    )


def write_xes(log: pl.DataFrame, path: Path) -> None:
    step = pl.int_range(pl.len()) % EVENTS_PER_CASE
    opening = pl.when(step == 0).then(pl.format('<trace><string key="concept:name" value="{}"/>', "case_id"))
    event = pl.format(
        '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="{}"/>'
        '<string key="org:resource" value="{}"/></event>',
        *("activity", "timestamp", "resource"),
    )
    closing = pl.when(step == EVENTS_PER_CASE - 1).then(pl.lit("</trace>"))
    with path.open("wb", buffering=0) as file:
        file.write(b"<log>\n")
        lines = log.lazy().select(pl.concat_str(opening, event, closing, ignore_nulls=True))
        lines.sink_csv(file, include_header=False, quote_style="never")
        file.write(b"</log>\n")


def polars_alone(path: Path, spelling: str) -> None:
    """Told the columns and the format, as the reader is not."""
    times = pl.col("timestamp").str.to_datetime(spelling.replace("+01:00", "%z"))
    rows = pl.read_csv(path).with_columns(times)
    rows.group_by("case_id").agg(pl.col("timestamp").max() - pl.col("timestamp").min())


def best_of(rounds: int, *actions: Callable[[], object]) -> list[float]:
    """In turns, so that other load on the machine hits all alike."""
    seconds = np.zeros((rounds, len(actions)))
    for turn, index in np.ndindex(seconds.shape):
        started = time.perf_counter()
        actions[index]()
        seconds[turn, index] = time.perf_counter() - started
    return seconds.min(axis=0).tolist()


def read_and_measure(path: Path) -> tuple[float, float]:
    (seconds,) = best_of(1, partial(read_file, path, ReadOptions()))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    most = parser.parse_args().events
    # A fork server starts while this process is small; a child's peak memory includes its parent's.
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh,
    ):
        path = Path(folder, "log")
        for events in (most // 10, most):
            for name, spelling in SPELLINGS.items():
                event_log(events, spelling).write_csv(path)
                ours, theirs = best_of(
                    7, partial(read_file, path, ReadOptions()), partial(polars_alone, path, spelling)
                )
                print(f"CSV, {name}, {events:,} events: {ours:.3f} s; polars {theirs:.3f} s; {ours / theirs:.2f} times")
            write_xes(event_log(events, SPELLINGS["ISO 8601"]), path)
            seconds, megabytes = fresh.submit(read_and_measure, path).result()
            print(
                f"XES, {events:,} events, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, peak {megabytes:.0f} MB"
            )
            log = event_log(events, SPELLINGS["ISO 8601"])
            writers = {
                "CSV, all quoted": partial(log.write_csv, quote_style="always"),
                "JSON Lines": log.write_ndjson,
                "Parquet": log.write_parquet,
            }
            for name, write in writers.items():
                write(path)
                (seconds,) = best_of(3, partial(read_file, path, ReadOptions()))
                print(f"{name}, {events:,} events: {seconds:.2f} s")
        path.write_text("[1, 2]")
        (seconds,) = best_of(5, partial(read_history, path, ReadOptions()))
        print(f"Starting the process that reads a file adds {seconds:.2f} s")


if __name__ == "__main__":
    main()
