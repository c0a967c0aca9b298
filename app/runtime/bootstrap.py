"""What every process of the service starts with."""

import os

from flask import Flask

from config import Settings
from models.database import connect

NICENESS = 5


def bare_app(settings: Settings) -> Flask:
    """An application with settings and a database but no routes: enough to call use cases."""
    app = Flask("app", static_folder=None)
    app.extensions["settings"] = settings
    connect(app, settings.database_url)
    return app


def yield_to_routing() -> None:
    """For a process that does heavy work beside the web workers."""
    os.nice(NICENESS)
