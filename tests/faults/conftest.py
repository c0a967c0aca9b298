import os
import sys

import pytest

from tests.support import live


@pytest.fixture
def sqlite_only():
    if os.environ.get("TEST_POSTGRES_URL"):
        pytest.skip("this fault is SQLite's own")


@pytest.fixture
def serve_after(tmp_path, database_url, monkeypatch):
    """The service with one worker, in a program that runs the given code first."""

    def serve(code, *options):
        script = tmp_path / "variantry"
        script.write_text(
            f"#!{sys.executable}\n{code}\nfrom app.cli.main import cli\nif __name__ == '__main__':\n    cli()\n"
        )
        script.chmod(0o755)
        monkeypatch.setattr(live, "COMMAND", str(script))
        return live.running_service(tmp_path, database_url, "--workers", "1", *options)

    return serve
