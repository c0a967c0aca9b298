"""Opens a plain, gzipped or zipped file, and never unpacks more than the limits allow."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast

from app.errors import InvalidInput
from app.history import limits
from app.history.options import Ambiguous, choices_of

ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_PARTS = {"xl/workbook.xml", "[Content_Types].xml", "content.xml"}
_HISTORY_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xes", ".xlsx", ".xls", ".ods", ".parquet", ".gz"}
_HEAD_BYTES = 65_536
# zipfile raises RuntimeError for a password and for a compression method that it lacks.
_UNPACKING_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Content:
    head: bytes
    compression: tuple[str, ...]  # The innermost comes first, as in ("gzipped", "zipped").
    size: int | None  # This is the unpacked size, where it is known beforehand.
    stream: IO[bytes]
    file: IO[bytes]  # The stream unpacks this file.

    def chunks(self, limit: int, kind: str) -> Iterator[bytes]:
        limits.check_bytes(self.size or 0, limit, kind)
        unpacked = 0
        while chunk := self.stream.read(limits.MB):
            unpacked += len(chunk)
            limits.check_bytes(unpacked, limit, kind)
            limits.check_compression(unpacked, self.file.tell())
            yield chunk

    def read(self, limit: int, kind: str) -> bytes:
        if self.compression:
            return b"".join(self.chunks(limit, kind))
        limits.check_bytes(self.size or 0, limit, kind)
        return self.stream.read()


@contextmanager
def unpack(path: Path, member: str | None) -> Iterator[Content]:
    """`member` picks one of an archive's several files. A workbook, though a zip, stays as it is."""
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb", buffering=0))
            stream: IO[bytes] = file
            compression: tuple[str, ...] = ()
            size: int | None = path.stat().st_size
            if _head(stream).startswith(ZIP_MAGIC):
                archive = stack.enter_context(zipfile.ZipFile(file))
                if not is_workbook(archive):
                    entry = _pick(archive, member)
                    check_entries([entry])
                    stream, compression, size = stack.enter_context(archive.open(entry)), ("zipped",), entry.file_size
            if _head(stream).startswith(_GZIP_MAGIC):
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb")))
                compression, size = ("gzipped", *compression), None
            yield Content(_head(stream), compression, size, stream, file)
    except _UNPACKING_ERRORS as error:
        raise InvalidInput(
            f"The file cannot be unpacked: it is cut short, damaged or locked ({error}).", "file"
        ) from error


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not _WORKBOOK_PARTS.isdisjoint(archive.namelist())


def check_entries(entries: list[zipfile.ZipInfo]) -> None:
    # zipfile bounds each read only for these two methods.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise InvalidInput("The archive is packed in an unusual way. Make an ordinary zip (deflate) or a gzip.", "file")
    limits.check_compression(sum(entry.file_size for entry in entries), sum(entry.compress_size for entry in entries))


def _head(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    return head


def _pick(archive: zipfile.ZipFile, member: str | None) -> zipfile.ZipInfo:
    paths = {entry.filename: PurePosixPath(entry.filename) for entry in archive.infolist() if not entry.is_dir()}
    names = [name for name, path in paths.items() if not path.name.startswith(".") and "__MACOSX" not in path.parts]
    if member in names:
        return archive.getinfo(member)
    # Published logs come with a README and metadata beside them.
    names = [name for name in names if paths[name].suffix.lower() in _HISTORY_SUFFIXES] or names
    if not names:
        raise InvalidInput("The archive holds no file.", "file")
    if len(names) > 1:
        raise Ambiguous("The archive holds several files. Which one is the history?", "sheet", choices_of(names))
    return archive.getinfo(names[0])
