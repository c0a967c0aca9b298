import gzip

import pytest

from app.errors import InvalidInput, TooLarge
from app.history import limits
from tests.history.files import TABLE, XES, ods, parquet, workbook, xls, zipped


@pytest.mark.parametrize(
    "content",
    [XES.encode()[:-20], gzip.compress(TABLE * 50)[:-12], zipped({"a.csv": TABLE})[:-30], parquet(hours=[1])[:-9]],
    ids=["xes", "gzip", "zip", "parquet"],
)
def test_a_file_that_is_cut_short_is_refused(read, content):
    with pytest.raises(InvalidInput, match="cut short"):
        read(content)


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (gzip.compress(TABLE), "CSV, gzipped"),
        (zipped({"a/log.csv": TABLE, "README.txt": "Hello", "__MACOSX/a/._log.csv": "x"}), "CSV, zipped"),
        (zipped({"log.csv.gz": gzip.compress(TABLE)}), "CSV, gzipped, zipped"),
        (zipped({"a.xlsx": workbook(Cases={0: ["hours"], 1: [2], 2: [3]})}), "Excel sheet Cases, zipped"),
    ],
    ids=["gzip", "zip", "gzip in zip", "workbook in zip"],
)
def test_packed_files_read_as_plain_ones(read, content, kind):
    reading = read(content)

    assert (reading.durations.tolist(), reading.report.format) == ([7200, 10800], kind)


def test_several_files_or_sheets_are_asked_about(question, hours):
    archive = zipped({"old.csv": TABLE, "new.csv": "hours\n9\n"})
    book = workbook(Old={0: ["hours"], 1: [2]}, New={0: ["hours"], 1: [9]})

    assert (question(archive), question(book)) == (("sheet", ["old.csv", "new.csv"]), ("sheet", ["Old", "New"]))
    assert hours(archive, sheet="new.csv") == [9]
    assert hours(book, sheet="New") == [9]


@pytest.mark.parametrize(
    "pack",
    [gzip.compress, lambda data: zipped({"a.csv": data}), lambda data: zipped({"xl/workbook.xml": data})],
    ids=["gzip", "zip", "workbook"],
)
def test_a_file_that_unpacks_out_of_all_proportion_is_refused(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "COMPRESSION_FLOOR_BYTES", limits.MB)

    with pytest.raises(TooLarge, match="times its size"):
        read(pack(b"1" * 20 * limits.MB))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.parquet", parquet(hours=[2])),
        ("a.jsonl", '{"hours": 1}\n{"hours": 1}'),
        ("a.xls", xls({0: ["hours"], 1: [2]})),
        ("a.ods", ods({0: ["hours"], 1: [2]})),
    ],
    ids=["parquet", "jsonl", "xls", "ods"],
)
def test_a_history_in_any_format_is_found_beside_its_readme(read, name, content):
    assert read(zipped({"README.txt": "Hello", name: content})).durations.sum() == 7200
