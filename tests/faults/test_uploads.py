import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

from tests.support.live import eventually
from tests.support.processes import workers

# The worker has received the whole file, and waits for it to be read.
WAITING = """
import time
from pathlib import Path
from app.web import uploads

def wait(*arguments):
    Path("is-waiting").touch()
    time.sleep(600)

uploads.run_in_pool = wait
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the file has a name while it is read")
def test_a_worker_that_is_killed_during_an_upload_leaves_no_file(serve_after, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))

    with serve_after(WAITING, "--no-scheduler") as service, ThreadPoolExecutor(1) as client:
        upload = client.submit(service.api.send, "POST", "/histories", files={"file": b"private,1\n" * 100_000})
        eventually(Path(tmp_path, "is-waiting").exists)
        for worker in workers(service):
            worker.kill()

        assert isinstance(upload.exception(), requests.ConnectionError)

    assert list(scratch.iterdir()) == []
