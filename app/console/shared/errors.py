"""Error pages. They use neither the database nor the session, because either may be what failed."""

from flask import Response, render_template, request

from app.console.shared.security import add_headers
from app.errors import VariantryError
from app.web.problems import RETRY_AFTER_SECONDS, problem_of, problem_response

_TITLES = {
    403: "You cannot do this",
    404: "This is not here",
    409: "This is no longer possible",
    413: "This is too large",
    500: "Something went wrong",
    503: "Please try again in a moment",
}


def error_page(error: Exception) -> Response:
    problem = problem_of(error)
    status, detail = problem["status"], error.message if isinstance(error, VariantryError) else problem["detail"]
    title = _TITLES.get(status, "This did not work")
    response = Response(render_template("error.html", status=status, title=title, detail=detail), status)
    if status == 503:
        response.retry_after = RETRY_AFTER_SECONDS
    return add_headers(response)


def unknown_address(error: Exception) -> Response:
    """Answer a browser with an error page, and any other client with problem details."""
    is_browser = "text/html" in request.accept_mimetypes.values() and not request.path.startswith("/api/")
    return error_page(error) if is_browser else problem_response(error)
