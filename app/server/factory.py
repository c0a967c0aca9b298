"""The Flask application."""

from flask import Flask

from app.api import register_api
from app.console import register_console
from app.runtime.bootstrap import bare_app
from app.web.request_log import log_requests
from config import Settings


def create_app(settings: Settings) -> Flask:
    app = bare_app(settings)
    log_requests(app)
    register_api(app)
    register_console(app)
    return app
