"""Gives our log records and those of libraries one format: readable on a terminal, and JSON lines anywhere else."""

import logging
import os
import sys
import threading
from contextlib import suppress
from typing import Any

import orjson
import structlog
from structlog.typing import Processor


class _Stderr:
    def msg(self, line: str) -> None:
        """Write the record in one call, so that lines from several processes do not mix.

        Errors are ignored, because a full disk must not fail a request whose work is already done.
        """
        with suppress(OSError):
            os.write(2, f"{line}\n".encode(errors="replace"))

    debug = info = warning = error = critical = msg


class _LibraryRecords(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        details: dict[str, Any] = {"exc_info": record.exc_info} if record.exc_info else {}
        structlog.get_logger().log(
            record.levelno, "library", logger=record.name, message=record.getMessage(), **details
        )


def configure_logs() -> None:
    plain = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    as_json: list[Processor] = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer(_json_text)]
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=True),
            *([plain] if sys.stderr.isatty() else as_json),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.INFO),
        logger_factory=lambda *_: _Stderr(),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_LibraryRecords()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # Its warnings quote URLs, and a webhook's is a secret.
    threading.excepthook = lambda died: structlog.get_logger().error("thread_failed", exc_info=died.exc_value)


def _json_text(record: object, **_options: Any) -> str:
    return orjson.dumps(record, default=repr).decode()
