"""Builds small history files in each format."""

import io
import tempfile
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import xlsxwriter
import xlwt

from app.history.options import ReadOptions
from app.history.pipeline import read_file

TABLE = b"case,hours\n1,2\n2,3\n"


XES = """<?xml version="1.0" encoding="UTF-8"?>
<log xmlns="http://www.xes-standard.org/">
<global scope="event"><date key="time:timestamp" value="1970-01-01T00:00:00Z"/></global>
<trace><string key="concept:name" value="ä"/><date key="due" value="2030-01-01T00:00:00Z"/>
  <event><string key="concept:name" value="Pay"/><date key="time:timestamp" value="2024-01-01T13:00:00+01:00"/></event>
  <event><date key="time:timestamp" value="2024-01-01T10:00:00.000Z"/>
    <container key="plan"><date key="time:timestamp" value="2029-01-01T00:00:00Z"/></container></event>
</trace>
<trace><string key="concept:name" value="ä"/>
  <event><string key="concept:name" value="Check"/><date key="time:timestamp" value="2024-01-01T11:00:00Z"/></event>
</trace>
</log>"""


def read_text(text, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file").write_text(text, encoding="utf-8")
        return read_file(Path(folder, "file"), ReadOptions(**options))


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def workbook(**sheets):
    """Each sheet is its rows by their index."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        formats = {datetime: book.add_format({"num_format": 22}), timedelta: book.add_format({"num_format": 46})}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in rows.items():
                for column, cell in enumerate(row):
                    sheet.write(index, column, cell, formats.get(type(cell)))
    return file.getvalue()


def xls(rows):
    book = xlwt.Workbook()
    sheet, file = book.add_sheet("Cases"), io.BytesIO()
    for index, row in rows.items():
        for column, cell in enumerate(row):
            sheet.write(
                index,
                column,
                cell,
                xlwt.easyxf(num_format_str="m/d/yy h:mm" if isinstance(cell, datetime) else "General"),
            )
    book.save(file)
    return file.getvalue()


def ods(rows, times=1):
    """Each row after the header stands for `times` equal rows."""

    def cell(value):
        if isinstance(value, datetime):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.isoformat()}"/>'
        return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'

    table = "".join(
        f'<table:table-row table:number-rows-repeated="{times if index else 1}">'
        f"{''.join(map(cell, row))}</table:table-row>"
        for index, row in enumerate(rows.values())
    )
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    return zipped(
        {
            zipfile.ZipInfo("mimetype"): "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="Cases">{table}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        }
    )


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := io.BytesIO())
    return file.getvalue()
