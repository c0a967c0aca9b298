"""Prometheus metrics. Requests are summed over a node's workers; the rest is read from the database when scraped."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest, values
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy.exc import SQLAlchemyError

from app.reporting import gauges

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_PREFIX = "variantry-metrics-"
_MEMORY = Path("/dev/shm")
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_REQUESTS = Counter("variantry_requests", "Answered requests.", ["method", "route", "status"], registry=None)
_SECONDS = Histogram(
    "variantry_request_seconds", "Time to answer.", ["method", "route"], buckets=_BUCKETS, registry=None
)


@contextmanager
def share_between_workers() -> Iterator[str]:
    """Let the workers that are forked in the block count in shared memory-mapped files. Yield the files' folder."""
    # The files are kept in memory where possible, since writing to a mapped file on a full disk kills the process.
    parent = _MEMORY if os.access(_MEMORY, os.W_OK) else Path(tempfile.gettempdir())
    _remove_abandoned(parent)
    folder = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
    # The lock is held for as long as any process of this server lives.
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    owner, os.environ[_FOLDER_VARIABLE] = os.getpid(), folder
    values.ValueClass = values.get_value_class()  # type: ignore[no-untyped-call]  # It chose when it was imported.
    try:
        yield folder
    finally:
        if os.getpid() == owner:  # An ending worker passes through here too.
            shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    """Remove the folders of servers that were killed.

    An empty one is kept, as a starting server may be about to lock it.
    """
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError), ExitStack() as opened:  # The folder is in use, or belongs to another user.
            if any(folder.iterdir()):
                opened.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)


def count_request(method: str, route: str, status: int, seconds: float) -> None:
    requests, durations = _series(method, route, status)
    requests.inc()
    durations.observe(seconds)


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(method, route, status), _SECONDS.labels(method, route)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if _FOLDER_VARIABLE in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(_REQUESTS)
        registry.register(_SECONDS)
    registry.register(_Stored())
    return generate_latest(registry)


class _Stored(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            found = [_gauge(name, gauge) for name, gauge in gauges.read().items()]
        except SQLAlchemyError:
            found = []
        yield GaugeMetricFamily("variantry_database_up", "Whether the database answered this scrape.", bool(found))
        yield from found


def _gauge(name: str, gauge: gauges.Gauge) -> Metric:
    family = GaugeMetricFamily(f"variantry_{name}", gauge.meaning, labels=gauge.labels)
    for *labels, value in gauge.rows:
        family.add_metric([str(label) for label in labels], float(value))
    return family
