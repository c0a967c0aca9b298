import gzip

import pytest

from app.errors import TooLarge
from app.history import limits
from tests.history.files import TABLE, XES, parquet, workbook, xls


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("TABLE_BYTES", TABLE),
        ("TABLE_BYTES", gzip.compress(TABLE)),
        ("XES_BYTES", gzip.compress(XES.encode())),
        ("JSON_BYTES", "[1, 2]"),
        ("WORKBOOK_BYTES", workbook(Cases={0: ["hours"], 1: [2]})),
        *((limit, TABLE) for limit in ("ROWS", "COLUMNS", "CELLS")),
        *((limit, parquet(id=[1, 2], hours=[1, 2])) for limit in ("ROWS", "COLUMNS", "CELLS")),
        ("JSON_VALUES", "[1, 2, 3]"),
        ("WORKBOOK_CELLS", xls({0: ["hours"], 1: [2]})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_is_enforced(read, monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 1)

    with pytest.raises(TooLarge):
        read(content)


def test_a_file_may_take_memory_in_proportion_to_its_size_but_never_most_of_the_machines():
    machine = 8192 * limits.MB

    assert [limits.memory_bytes(size * limits.MB, machine) // limits.MB for size in (0, 1, 100)] == [512, 712, 4096]
