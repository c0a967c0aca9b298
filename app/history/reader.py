"""Reads a history in a process of its own, whose memory is limited in proportion to the size of the file.

Every format has its own way to make a few kilobytes take gigabytes: compression, a cell in the far corner of a sheet,
a count of repeated rows, or a dictionary of long texts. The libraries cannot be stopped once they have begun, so one
limit on the whole process guards all formats. It also keeps polars out of the processes that route cases.
"""

import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired

import psutil

from app.errors import TooLarge, VariantryError
from app.history import limits
from app.history.options import ReadOptions
from app.history.report import Reading

_POLL_SECONDS = 0.02


def read_history(path: Path, options: ReadOptions) -> Reading:
    """Raises `Ambiguous` where an option must settle how to read the file, and else `InvalidInput` or `TooLarge`."""
    allowed = limits.memory_bytes(path.stat().st_size, psutil.virtual_memory().total)
    command = [sys.executable, "-P", "-m", "app.history.pipeline"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment) as child:
        try:
            assert child.stdin
            pickle.dump((path, options), child.stdin)
            output, errors = _wait(child, allowed)
        finally:
            child.kill()
    # A signal ended it: ours, the system's when memory ran out, or a library's when it could not allocate.
    if child.returncode < 0:
        raise TooLarge(
            f"Reading the file takes more than the {allowed // limits.MB:,} MB of memory that it may use. "
            "Export a shorter period or fewer columns, or save it as plain CSV.",
            "file",
        )
    if child.returncode:
        raise RuntimeError(f"The history reader failed:\n{errors.decode(errors='backslashreplace')}")
    outcome: Reading | VariantryError = pickle.loads(output)
    if isinstance(outcome, VariantryError):
        raise outcome
    return outcome


def _wait(child: Popen[bytes], allowed_bytes: int) -> tuple[bytes, bytes]:
    """Watches resident memory, because the system's own limits count address space that polars never uses."""
    while True:
        try:
            return child.communicate(timeout=_POLL_SECONDS)
        except TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(child.pid).memory_info().rss > allowed_bytes:
                    child.kill()
