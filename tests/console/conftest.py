import pytest

from tests.console.visitors import signed_in


@pytest.fixture
def admin(app):
    return signed_in(app, "owner", "admin")


@pytest.fixture
def viewer(app):
    return signed_in(app, "auditor", "viewer")
