"""Sets up an operating-system process of the service, be it a web worker, the scheduler or a command."""

import os

from flask import Flask

from config import Settings
from models.database import connect

NICENESS = 5


def bare_app(settings: Settings) -> Flask:
    """Make an application with settings and a database but no routes, which is enough to call use cases."""
    app = Flask("app", static_folder=None)
    app.extensions["settings"] = settings
    connect(app, settings.database_url)
    return app


def yield_to_routing() -> None:
    """Lower this process's CPU priority, so that its heavy work does not slow the web workers."""
    os.nice(NICENESS)
