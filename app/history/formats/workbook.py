"""Reads the workbooks of Excel (xlsx and xls) and of LibreOffice (ods)."""

import io
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from app.errors import InvalidInput, TooLarge
from app.history import limits
from app.history.formats.archives import ZIP_MAGIC, check_entries, is_workbook
from app.history.formats.header import HEADER_ROWS, find_header
from app.history.interpretation import vocabulary
from app.history.interpretation.columns import duration_columns, sample, time_columns
from app.history.options import Ambiguous, choices_of
from app.history.table import Table, frame_of

XLS_MAGIC = b"\xd0\xcf\x11\xe0"  # A newer workbook with a password starts like this too.


def read_workbook(data: bytes, sheet: str | None) -> Table:
    if data.startswith(ZIP_MAGIC):
        _check_archive(data)
    try:
        found = _pick(CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet)
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise TooLarge(f"A sheet is too large ({error}). Delete the cells outside its table.", "file") from error
        raise InvalidInput(
            f"The workbook cannot be read ({error}). Save it again as xlsx or CSV, without a password.", "file"
        ) from error
    limits.check(found.height * found.width, limits.WORKBOOK_CELLS, "cells")
    rows = _rows(found)
    head = list(islice(rows, HEADER_ROWS))
    start, columns = find_header(head)
    program = "OpenDocument" if b"opendocument" in data[:100] else "Excel"
    return Table(frame_of(chain(head[start:], rows), columns), f"{program} sheet {found.name}", start + 1)


def _check_archive(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if not is_workbook(archive):
            raise InvalidInput("The archive holds another archive. Unpack it once.", "file")
        entries = archive.infolist()
        check_entries(entries)
        limits.check_bytes(sum(entry.file_size for entry in entries), limits.WORKBOOK_BYTES, "A workbook")
        if damaged := archive.testzip():  # This also proves that each part has the size that it claims.
            raise InvalidInput(f"The workbook is damaged in its part {damaged!r}.", "file")


def _pick(workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None and wanted in (sheet.name for sheet in sheets):
        return workbook.get_sheet_by_name(wanted, load_merged_cells=False)
    shown = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is not None and len(shown) > 1:
        raise Ambiguous(f"The workbook has no sheet {wanted!r}.", "sheet", choices_of(shown))
    loaded = [sheet for name in shown if (sheet := workbook.get_sheet_by_name(name, load_merged_cells=False)).height]
    if not loaded:
        raise InvalidInput("The workbook is empty.", "file")
    # The user is not asked to choose between the data and a cover page or a legend.
    tables = [sheet for sheet in loaded if _looks_like_history(sheet)] or loaded
    if len(tables) > 1:
        raise Ambiguous("Which sheet holds the history?", "sheet", choices_of(sheet.name for sheet in tables))
    return tables[0]


def _looks_like_history(sheet: CalamineSheet) -> bool:
    head = list(islice(_rows(sheet), HEADER_ROWS))
    if not any(map(any, head)):
        return False
    start, columns = find_header(head)
    samples = sample(frame_of(head[start:], columns))
    times = time_columns(samples)
    return bool(duration_columns(samples, times)) or (
        bool(times) and len(columns) > 1 and any(map(vocabulary.is_usual, columns))
    )


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return ([cell if type(cell) is str else _text(cell) for cell in row] for row in sheet.iter_rows())


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return f"{cell.total_seconds()} s" if isinstance(cell, timedelta) else str(cell)
