"""The page that lists the operator's engines, and checks one on request."""

from flask import render_template, request
from flask.typing import ResponseReturnValue

from app.console.shared.pages import page
from app.engine_sync import connections
from app.engine_sync.diagnosis import diagnose


@page("GET /engines", "viewer")
def list_engines() -> ResponseReturnValue:
    return render_template("engines.html", engines=connections.list_engines())


@page("POST /engines/check", "admin")
def check_engine() -> ResponseReturnValue:
    diagnosis = diagnose(request.form["engine"])
    return render_template("engines.html", engines=connections.list_engines(), diagnosis=diagnosis)
