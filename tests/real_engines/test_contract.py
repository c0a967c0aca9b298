"""The tests that the fakes pass, on the real engines."""

import pytest

from app.engines.clients import connect
from tests.engines.test_contract import *  # noqa: F403


@pytest.fixture
def engine(settings):
    return connect(settings.engines["main"])
