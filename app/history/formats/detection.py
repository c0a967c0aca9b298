"""Tells the format of a file from its content. The file's name plays no part."""

import re

from app.errors import InvalidInput
from app.history import limits
from app.history.formats.archives import ZIP_MAGIC, Content
from app.history.formats.csv_text import read_csv
from app.history.formats.encoding import to_utf8
from app.history.formats.json_text import JSON_START, read_json
from app.history.formats.parquet import PARQUET_MAGIC, read_parquet
from app.history.formats.workbook import XLS_MAGIC, read_workbook
from app.history.formats.xes import XML_START, read_xes
from app.history.interpretation.cases import Cases
from app.history.options import ReadOptions
from app.history.report import Remarks
from app.history.table import Table

_OCEL = (
    "an object-centric event log (OCEL), whose events belong to objects and not to cases. "
    "Flatten it on one type of object, such as orders, and export that as XES or CSV"
)
# Files that people bring and that cannot be read: a sign in their first bytes, and what to tell the user.
_UNSUPPORTED = {
    rb"\A%PDF": "a PDF. Export the history as CSV, xlsx or XES",
    rb"\A7z\xbc\xaf": "a 7-Zip archive. Make a zip or a gzip",
    rb"(?i)\A\W*<(?:!doctype )?html": "a web page. Open it in a spreadsheet, and save it as xlsx or CSV",
    rb"(?s)\ASQLite format 3.*event_map_type": _OCEL,
    rb"\ASQLite format 3": "an SQLite database. Export the table of cases or events as CSV",
    rb'(?s)\A[^\w{]*\{.*"(?:ocel:(?:events|objects|global-\w+)|objectTypes|qualifier)"\s*:': _OCEL,
    rb"(?s)\A[^\w<]*<.*<(?:object-types|event-types|events)>": _OCEL,
    rb"\A(?!.*case)[^<{\n]*\bocel:type:": _OCEL,  # A log that has been flattened has a column of cases.
}
_CODE_FENCE = re.compile(rb"\A```\w*[ \t]*(?=\r?\n)")


def read_content(content: Content, options: ReadOptions, remarks: Remarks) -> Table | Cases:
    """XES says itself what its cases are. Every other format gives a table, which has yet to be interpreted."""
    head = content.head.replace(b"\0", b"")  # This makes UTF-16 look like UTF-8.
    for sign, advice in _UNSUPPORTED.items():
        if re.search(sign, head):
            raise InvalidInput(f"The file is {advice}.", "file")
    if XML_START.match(head):
        return read_xes(content.chunks(limits.XES_BYTES, "An XES log"), options, remarks)
    if head.startswith((ZIP_MAGIC, XLS_MAGIC)):
        return read_workbook(content.read(limits.WORKBOOK_BYTES, "A workbook"), options.sheet)
    data = content.read(limits.TABLE_BYTES, "A table")
    if head.startswith(PARQUET_MAGIC):
        return read_parquet(data)
    data = to_utf8(data)
    if fence := _CODE_FENCE.match(data):  # The text was copied from a chat or a wiki.
        data = data[fence.end() :].rstrip(b"`\r\n")
    return read_json(data) if JSON_START.match(data) else read_csv(data)
