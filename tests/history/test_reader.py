"""Each file is read in a process of its own, whose memory is limited."""

import gzip

import polars as pl
import psutil
import pytest

from app.errors import TooLarge
from app.history import limits
from app.history.options import Ambiguous, ReadOptions
from app.history.reader import read_history
from tests.history.files import TABLE, ods, parquet, workbook, xls


@pytest.fixture
def read_apart(tmp_path):
    def read(content):
        (tmp_path / "upload").write_bytes(content)
        return read_history(tmp_path / "upload", ReadOptions())

    return read


def test_a_reading_comes_back_from_the_other_process(read_apart):
    assert read_apart(TABLE).durations.tolist() == [7200, 10800]


def test_a_question_comes_back_with_its_choices(read_apart):
    with pytest.raises(Ambiguous) as raised:
        read_apart(b"opened,resolved,closed\n2024-01-01,2024-01-02,2024-01-03\n")

    assert (raised.value.field, len(raised.value.choices), raised.value.multiple) == ("time_column", 3, True)


SMALL_BUT_HUGE = {
    "gzipped JSON": lambda: gzip.compress(b"[" + b"[]," * 5_000_000 + b"[]]"),
    "gzipped CSV": lambda: gzip.compress(b"hours" + b",x" * 20 + b"\n1" * 4_000_000),
    "a far cell in xlsx": lambda: workbook(Cases={0: ["hours"] * 90, 1_048_575: [1]}),
    "a far cell in xls": lambda: xls({0: ["hours"] * 256, 65_535: [1]}),
    "one long text in every cell": lambda: workbook(Cases={row: ["long " * 6000] * 20 for row in range(1000)}),
    "repeated rows in ods": lambda: ods({0: ["hours"] * 20, 1: [1] * 20}, times=1_000_000),
    "constant columns in Parquet": lambda: parquet(**dict.fromkeys("abcdef", pl.repeat(1, 4_000_000, eager=True))),
}


@pytest.mark.parametrize("build", SMALL_BUT_HUGE.values(), ids=SMALL_BUT_HUGE)
def test_a_small_file_cannot_take_much_memory(read_apart, monkeypatch, build):
    monkeypatch.setattr(limits, "MEMORY_FLOOR_BYTES", 250 * limits.MB)
    others = psutil.Process().children()

    with pytest.raises(TooLarge, match="of memory"):
        read_apart(build())

    assert set(psutil.Process().children()) <= set(others)
