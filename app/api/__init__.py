"""The REST API. Importing a module declares its endpoints."""

from flask import Flask

from app.api import (
    corrections,
    deletion,
    diagrams,
    endpoints,
    engines,
    experiments,
    exports,
    histories,
    instances,
    notices,
    proposals,
    service,
)
from app.web.problems import problem_response

__all__ = [
    "corrections",
    "deletion",
    "diagrams",
    "engines",
    "experiments",
    "exports",
    "histories",
    "instances",
    "notices",
    "proposals",
    "register_api",
]


def register_api(app: Flask) -> None:
    for blueprint in (endpoints.blueprint, service.blueprint, service.docs_blueprint):
        app.register_blueprint(blueprint)
    app.register_error_handler(Exception, problem_response)
