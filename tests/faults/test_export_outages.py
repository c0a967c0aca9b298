import pytest
import requests

# The database goes away once an export has written the given number of bytes.
OUTAGE = """
from sqlalchemy.exc import OperationalError
from app.reporting import exports

def fail_after(size):
    yield from [bytes(1000)] * (size // 1000)
    raise OperationalError("SELECT", None, ConnectionError("the server has gone"))

for kind, size in (("audit", 1000), ("proposals", 500_000), ("instances", 3_000_000)):
    exports.FORMATS[kind] = (*exports.FORMATS[kind][:2], lambda experiment, size=size: fail_after(size))
"""


def test_an_export_that_meets_an_outage_gives_503_or_breaks_off_and_never_looks_whole(serve_after):
    with serve_after(OUTAGE, "--no-scheduler") as service:
        path = f"/experiments/{service.api.create()}/exports"

        for kind in ("audit", "proposals"):
            refusal = service.api.send("GET", f"{path}/{kind}")
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "2")
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            service.api.send("GET", f"{path}/instances")
