"""The most that a history may hold. Each limit lies above the largest public process logs."""

from app.errors import TooLarge

MB = 1024**2
XES_BYTES = 4096 * MB  # XES is streamed, so this limit bounds time and not memory.
UPLOAD_BYTES = XES_BYTES
TABLE_BYTES = 2048 * MB
JSON_BYTES = 256 * MB
JSON_VALUES = 20_000_000
ROWS = 20_000_000
COLUMNS = 5_000  # Jira writes a column for each comment and each custom field.
CELLS = 250_000_000
WORKBOOK_BYTES = 1024 * MB
WORKBOOK_CELLS = 30_000_000
# Logs compress about 50 to 1, and a run of one byte 1,000 to 1. Below the floor, any ratio is harmless.
COMPRESSION_RATIO = 500
COMPRESSION_FLOOR_BYTES = 16 * MB
# JSON needs the most memory. It compresses about 20 to 1, and takes about seven times its size when parsed.
MEMORY_RATIO = 200
MEMORY_FLOOR_BYTES = 512 * MB


def memory_bytes(file_bytes: int, machine_bytes: int) -> int:
    """The memory that reading a file may take. The service keeps at least half of the machine's."""
    return min(MEMORY_FLOOR_BYTES + MEMORY_RATIO * file_bytes, machine_bytes // 2)


def check(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise TooLarge(f"The file has more than {limit:,} {what}. Export a shorter period or fewer columns.", "file")


def check_table(rows: int, columns: int) -> None:
    check(rows, ROWS, "rows")
    check(columns, COLUMNS, "columns")
    check(rows * columns, CELLS, "cells")


def check_bytes(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise TooLarge(f"{kind} may unpack to {limit // MB:,} MB at most. Export a shorter period.", "file")


def check_compression(unpacked: int, packed: int) -> None:
    if unpacked > max(COMPRESSION_FLOOR_BYTES, COMPRESSION_RATIO * packed):
        raise TooLarge(
            f"The file unpacks to more than {COMPRESSION_RATIO} times its size, which no export does.", "file"
        )
