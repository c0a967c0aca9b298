"""Decodes text, and refuses text that is damaged."""

import re

import chardet

from app.errors import InvalidInput

_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949",
)  # fmt: skip
# SQL Server writes NUL for an empty text, and some programs pad a file with it. Anywhere else, bytes were lost.
_NUL_BEFORE_TEXT = re.compile(rb'\0[^\0\s,;|"]')


def to_utf8(data: bytes) -> bytes:
    if not data.isascii() or b"\0" in data[:4]:
        encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data))["encoding"]
        if encoding is None:
            raise InvalidInput("The file is no CSV, JSON, XES, Parquet or workbook, or it is damaged.", "file")
        # A Windows code page fits any bytes, so it would turn damaged UTF-8 into other letters without an error.
        if encoding.startswith("Windows") and _is_mostly_utf8(data):
            encoding = "utf-8"
        try:
            data = data.decode(encoding).encode()
        except UnicodeDecodeError as error:
            raise _damaged(error.object, error.start, f"bytes that are not {encoding.upper()}") from error
    if b"\0" in data and (lost := _NUL_BEFORE_TEXT.search(data)):
        raise _damaged(data, lost.start(), "NUL bytes in place of text")
    return data.replace(b"\0", b"")


def _is_mostly_utf8(data: bytes) -> bool:
    """Whether at least as many letters beyond ASCII are valid UTF-8 as there are bytes that are not."""
    valid = data.decode(errors="ignore")
    return len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode())


def _damaged(data: bytes, position: int, fault: str) -> InvalidInput:
    line = data.count(b"\n", 0, position) + 1
    return InvalidInput(f"The text is damaged: line {line:,} has {fault}. Export the file again, as UTF-8.", "file")
