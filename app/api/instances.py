"""The calls that a BPM engine makes."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypedDict

from flask import Response
from pydantic import Field, SkipValidation

from app.api.endpoints import ENGINES, MEGABYTE, VIEWERS, endpoint
from app.engine_sync.route_and_start import route_and_start
from app.errors import VariantryError
from app.fields import Input, ProcessKey, key_text, parse
from app.paging import Page
from app.routing import instances
from app.routing.assignment import Start
from app.routing.completions import Completion, complete
from app.routing.instances import InstanceQuery, InstanceView
from app.web.problems import Problem, problem_of
from app.web.responses import json_response

MAX_BULK_ITEMS = 1000


class BulkStarts(Input):
    instances: Annotated[list[SkipValidation[Start]], Field(max_length=MAX_BULK_ITEMS)]


class BulkCompletions(Input):
    completions: Annotated[list[SkipValidation[Completion]], Field(max_length=MAX_BULK_ITEMS)]


class ItemError(TypedDict):
    key: str | None
    error: Problem


class BulkResults(TypedDict):
    results: list[InstanceView | ItemError]


@endpoint("POST /processes/{process}/instances", ENGINES, 201, 200, 202, returns=InstanceView)
def route_instance(process: ProcessKey, body: Start) -> Response:
    """Ask which variant a case gets.

    The same key again gives 200 and the same answer. 202 means that the decision is stored, but the start in the
    engine is not settled yet: see `engine_start`. A key whose case ended more than five minutes before this
    `started_at` gets 409, since each case needs a key of its own.
    """
    routed = _only(route_and_start(process, [body]))
    if "engine_start" in routed.instance:
        return json_response(routed.instance, 202)
    return json_response(routed.instance, 201 if routed.is_new else 200)


@endpoint("POST /processes/{process}/completions", ENGINES)
def complete_instance(process: ProcessKey, body: Completion) -> InstanceView:
    """Report that a case has ended.

    An end up to five minutes before the start is put down to the engine's clock, and stored with a duration of zero.
    """
    return _only(complete(process, [body]))


@endpoint("POST /processes/{process}/instances/bulk", ENGINES, max_bytes=8 * MEGABYTE)
def route_instances(process: ProcessKey, body: BulkStarts) -> BulkResults:
    """Route up to 1,000 cases. A bad item does not hold up the others."""

    def route_all(starts: list[Start]) -> list[InstanceView | VariantryError]:
        results = route_and_start(process, starts)
        return [each if isinstance(each, VariantryError) else each.instance for each in results]

    return answer_each(Start, body.instances, route_all)


@endpoint("POST /processes/{process}/completions/bulk", ENGINES, max_bytes=8 * MEGABYTE)
def complete_instances(process: ProcessKey, body: BulkCompletions) -> BulkResults:
    """Report up to 1,000 ends. A bad item does not hold up the others."""
    return answer_each(Completion, body.completions, lambda completions: complete(process, completions))


@endpoint("GET /processes/{process}/instances", VIEWERS)
def list_instances(process: ProcessKey, query: InstanceQuery) -> Page[InstanceView]:
    """List a process's instances, or find one by its key."""
    return instances.list_instances(process, query)


def _only[Result](results: list[Result | VariantryError]) -> Result:
    if isinstance(result := results[0], VariantryError):
        raise result
    return result


def answer_each[Item: Input](
    model: type[Item], items: Sequence[Any], use_case: Callable[[list[Item]], list[InstanceView | VariantryError]]
) -> BulkResults:
    parsed: list[Item | VariantryError] = []
    for item in items:
        try:
            parsed.append(parse(model, item))
        except VariantryError as error:
            parsed.append(error)
    answers = iter(use_case([each for each in parsed if isinstance(each, model)]))
    results = (each if isinstance(each, VariantryError) else next(answers) for each in parsed)
    return {
        "results": [
            _item_error(item, result) if isinstance(result, VariantryError) else result
            for item, result in zip(items, results, strict=True)
        ]
    }


def _item_error(item: object, error: VariantryError) -> ItemError:
    key = key_text(item.get("key")) if isinstance(item, dict) else None
    return ItemError(key=key if isinstance(key, str) else None, error=problem_of(error))
