"""What use cases need of the running service: the operator's settings, the clock and per-process memory."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import cast

from flask import current_app

from config import Settings


def settings() -> Settings:
    return cast(Settings, current_app.extensions["settings"])


def now() -> datetime:
    return datetime.now(UTC)


def per_app[T](kind: Callable[[], T]) -> T:
    """The application's one `kind()`. Only for caches and queues: the truth is in the database."""
    extensions = cast(dict[object, T], current_app.extensions)
    return extensions[kind] if kind in extensions else extensions.setdefault(kind, kind())
