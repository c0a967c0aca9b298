"""Receiving an uploaded history, from the API or from the console."""

from pathlib import Path
from tempfile import NamedTemporaryFile

from werkzeug.datastructures import FileStorage

from app.experiments.history_uploads import import_history
from app.history.options import ReadOptions
from app.runtime.process_pool import run_in_pool


def import_upload(file: FileStorage, options: ReadOptions) -> int:
    """Read the file and return the new history's id. Only its durations and its report are kept, never the file."""
    with NamedTemporaryFile(prefix="variantry-upload-") as copy:
        file.save(copy.name, buffer_size=2**20)
        file.close()
        return run_in_pool(import_history, Path(copy.name), options)
