"""Receiving an uploaded history, from the API or from the console."""

import os
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryFile

from werkzeug.datastructures import FileStorage

from app.experiments.history_uploads import import_history
from app.history.options import ReadOptions
from app.runtime.process_pool import run_in_pool


def import_upload(file: FileStorage, options: ReadOptions) -> int:
    """Read the file and return the new history's id. Only its cases' times and its report are kept, never the file."""
    # A file without a name is gone as soon as this process is, even if it is killed. Only Linux lets the process that
    # reads it open such a file.
    is_nameless = sys.platform == "linux"
    with TemporaryFile() if is_nameless else NamedTemporaryFile(prefix="variantry-upload-") as copy:
        path = Path(f"/proc/{os.getpid()}/fd/{copy.fileno()}" if is_nameless else copy.name)
        file.save(path, buffer_size=2**20)
        file.close()
        return run_in_pool(import_history, path, options)
