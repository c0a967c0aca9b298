"""The console, a website for process owners. Importing a module registers its pages, so each is listed here."""

from flask import Flask
from jinja2 import StrictUndefined

from app.bpmn.drawing import SIGNS
from app.console import engines, overview
from app.console.accounts import people, sign_in
from app.console.experiment import actions, corrections, diagrams, engine, notices, tabs, variants
from app.console.new import details, history
from app.console.new.follow_up import step_address
from app.console.proposal import review
from app.console.shared.errors import error_page, unknown_address
from app.console.shared.formats import FILTERS
from app.console.shared.forms import hidden_inputs
from app.console.shared.pages import IdConverter, blueprint
from app.console.shared.response_chart import response_chart
from app.console.shared.security import protect
from app.console.shared.staleness import missed_changes
from app.runtime import settings

__all__ = [
    "actions",
    "corrections",
    "details",
    "diagrams",
    "engine",
    "engines",
    "history",
    "notices",
    "overview",
    "people",
    "review",
    "sign_in",
    "tabs",
    "variants",
]

blueprint.register_error_handler(Exception, error_page)


class _Undefined(StrictUndefined):
    """Makes an undefined name in a template an error, except in an `if`, which Swagger UI's template relies on."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


def register_console(app: Flask) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True, "undefined": _Undefined}
    app.jinja_env.filters.update(FILTERS)
    app.jinja_env.globals["operator_settings"] = settings
    app.jinja_env.globals["response_chart"] = response_chart
    app.jinja_env.globals["hidden_inputs"] = hidden_inputs
    app.jinja_env.globals["missed_changes"] = missed_changes
    app.jinja_env.globals["change_signs"] = SIGNS
    app.jinja_env.globals["step_address"] = step_address
    app.url_map.converters["id"] = IdConverter
    app.register_blueprint(blueprint)
    app.register_error_handler(404, unknown_address)
    app.register_error_handler(405, unknown_address)
    protect(app)
