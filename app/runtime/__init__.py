"""What use cases need from the running service: the operator's settings, the clock, and objects kept in memory."""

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
    """Return the application's single instance of `kind`, and create it on first use.

    Each worker has its own, so use this only for caches and queues. Anything that must last belongs in the database.
    """
    extensions = cast(dict[object, T], current_app.extensions)
    return extensions[kind] if kind in extensions else extensions.setdefault(kind, kind())
