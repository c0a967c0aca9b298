"""The databases that released versions wrote, as recorded by `record.py`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import psycopg
from sqlalchemy import make_url

RELEASES = Path(__file__).with_name("releases")


def restore(release, database_url):
    """Load the release's recording into an empty database, and return what its API said about it."""
    url = make_url(database_url)
    recording = RELEASES / release / url.get_backend_name()
    dump = recording.with_suffix(".sql").read_text("utf-8")
    if url.get_backend_name() == "sqlite":
        with closing(sqlite3.connect(url.database)) as database:
            database.executescript(f"PRAGMA journal_mode = WAL; {dump}")
    else:
        with psycopg.connect(database_url) as database:
            database.execute(dump)
    return json.loads(recording.with_suffix(".json").read_text())
