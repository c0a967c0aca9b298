import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.console.visitors import signed_in


@pytest.fixture
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing("The browser tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def admin(app):
    return signed_in(app, "owner", "admin")


@pytest.fixture
def viewer(app):
    return signed_in(app, "auditor", "viewer")
