"""Gives each request an id, logs it, and counts it for Prometheus."""

import random
import re
import time

import structlog
from flask import Flask, Response, g, request

from app.web.prometheus import count_request

_USABLE_ID = re.compile(r"[\w.:=-]{1,100}", re.ASCII)
_LOGGED_ARGUMENTS = ("process", "experiment_id", "proposal_id")
_POLLED = ("/healthz", "/readyz", "/metrics")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")

log = structlog.get_logger()


def log_requests(app: Flask) -> None:
    """Add the hooks. Call it before any others are added, so that the requests which those refuse are logged too."""
    app.before_request(_begin)
    app.after_request(_end)


def _begin() -> None:
    given = request.environ.get("HTTP_X_REQUEST_ID", "")
    request_id = given if _USABLE_ID.fullmatch(given) else random.randbytes(12).hex()
    g.monitored = request_id, time.perf_counter()
    structlog.contextvars.clear_contextvars()
    structlog.contextvars.bind_contextvars(request_id=request_id)


def _end(response: Response) -> Response:
    request_id, began = g.monitored
    seconds, status = time.perf_counter() - began, response.status_code
    # The route's pattern stands in for the path and query, which may hold a customer's key or a sign-in link.
    rule, arguments, method = request.url_rule, request.view_args or {}, request.method
    route, method = rule.rule if rule else "unknown", method if method in _METHODS else "other"
    count_request(method, route, status, seconds)
    if status != 200 or route not in _POLLED:
        named = {name: arguments[name] for name in _LOGGED_ARGUMENTS if name in arguments}
        log.info("request", method=method, route=route, status=status, ms=round(seconds * 1000, 1), **named)
    response.headers["X-Request-ID"] = request_id
    return response
