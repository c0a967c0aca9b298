"""Reads what was typed into a form, and keeps track of what is wrong with it."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Annotated, Any, Union, get_args, get_origin

import orjson
from flask import g, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import generate_csrf
from pydantic import BaseModel
from werkzeug.datastructures import MultiDict

from app.console.shared.drafts import INTERRUPTED
from app.console.shared.repeats import SUBMISSION, new_submission
from app.console.shared.staleness import SEEN
from app.console.shared.typed_text import input_text, read_number
from app.errors import Conflict, InvalidInput, TooLarge, Unavailable
from app.fields import InvalidFields, parse

WHOLE_FORM = ""
SHOWN = "shown"  # This input has the values that the form was first shown with.
_PLAIN_WORDS = {
    "Field required": "Fill this in",
    "String should have at least 1 character": "Fill this in",
    "Input should be a valid integer, got a number with a fractional part": "Enter a whole number",
    "Input should": "This must",
    "String should": "This must",
}


class Form:
    """A form's inputs: those that were sent, or else the person's draft for this page, or else the initial ones."""

    def __init__(self, initial: Mapping[str, Any] | None = None) -> None:
        self.initial = {name: text for name, value in (initial or {}).items() if (text := _text(value)) is not None}
        self.is_sent = request.method == "POST"
        self.values: MultiDict[str, Any] = MultiDict(request.form if self.is_sent else self.initial)
        self.errors: dict[str, str] = {}
        self.unread: list[tuple[str, str]] = []
        self.is_draft = g.get("draft") is not None
        if self.is_draft:
            self._restore(g.draft)

    def _restore(self, draft: MultiDict[str, str]) -> None:
        """Take the inputs that the person changed from the draft. The others may have new values, which must stay."""
        shown: dict[str, str] = {}
        with suppress(ValueError, TypeError):
            shown = dict(orjson.loads(draft.get(SHOWN, "")))
        untouched = {name for name in (*self.initial, *shown) if draft.get(name, "") == shown.get(name, "")}
        self.values = MultiDict([each for each in draft.items(multi=True) if each[0] not in {*untouched, INTERRUPTED}])
        self.values.update({name: text for name, text in self.initial.items() if name in untouched})
        self.values[SHOWN] = orjson.dumps(self.initial).decode()

    def reset(self) -> None:
        self.values = MultiDict(self.initial)

    def value(self, name: str) -> Any:
        return self.values.get(name, "")

    def read[Read](self, name: str, reader: Callable[[str], Read]) -> Read | None:
        """Read an input with a reader from `typed_text`. If it is empty, or is refused, return None."""
        try:
            return reader(text) if (text := str(self.value(name)).strip()) else None
        except InvalidInput as error:
            self.refuse(name, error.message)
            self.unread.append((name, error.message))
            return None

    def number(self, name: str, at_most: float = math.inf) -> float | None:
        return self.read(name, lambda text: read_number(text, at_most))

    def seconds(self, name: str, unit: int) -> float | None:
        return None if (number := self.number(name)) is None else unit * number

    def parse[Model: BaseModel](self, model: type[Model], **given: object) -> Model:
        """Validate the form against a model. An input that was left empty counts as not given."""
        typed = {name: self.value(name) for name in model.model_fields if name not in given}
        parsed = _parse_typed(model, typed, given)
        if self.unread:  # An input that could not be read must not pass for an empty one.
            raise InvalidFields(self.unread)
        return parsed

    @contextmanager
    def checking(self, input_for: Callable[[str], str] = str) -> Iterator[None]:
        """Catch a user's error in the block, and show it beside its input or above the form.

        The view then carries on after the block.
        """
        try:
            yield
        except (InvalidInput, Conflict, TooLarge, Unavailable) as error:
            for field, message in (
                error.problems if isinstance(error, InvalidFields) else [(error.field, error.message)]
            ):
                name = input_for(field or WHOLE_FORM)
                self.refuse(name if name in self.values or name in request.files else WHOLE_FORM, message)

    def refuse(self, name: str, message: str) -> None:
        for technical, plain in _PLAIN_WORDS.items():
            message = message.replace(technical, plain)
        self.errors.setdefault(name, f"{message}." if message[-1:].isalnum() else message)

    def render(self, template: str, **context: object) -> ResponseReturnValue:
        g.shown = self.value(SHOWN) or orjson.dumps(self.initial).decode()
        return render_template(template, form=self, **context), 422 if self.errors else 200


def hidden_inputs() -> dict[str, object]:
    """Return what every form sends along, so that a forged, repeated or outdated one is known as such."""
    seen = (g.get("draft") or {}).get(SEEN, g.get("seen"))
    inputs = {"csrf_token": generate_csrf(), SUBMISSION: new_submission(), SEEN: seen, SHOWN: g.get("shown")}
    return {name: value for name, value in inputs.items() if value is not None}


def query[Model: BaseModel](model: type[Model]) -> Model:
    return _parse_typed(model, {name: text for name, text in request.args.items() if name in model.model_fields}, {})


def _parse_typed[Model: BaseModel](model: type[Model], texts: Mapping[str, Any], given: Mapping[str, object]) -> Model:
    typed, problems = {name: text for name, text in texts.items() if text != ""}, []
    for name, text in typed.items():
        if _is_number(model.model_fields[name].annotation) and not (text.isascii() and text.isdigit()):
            try:
                typed[name] = read_number(text)
            except InvalidInput as error:
                problems.append((name, error.message))
    try:
        parsed = parse(model, typed | dict(given), from_text=True)
    except InvalidFields as error:
        problems += error.problems
    if problems:
        raise InvalidFields(problems)
    return parsed


def _is_number(annotation: object) -> bool:
    """Whether a field takes a number, perhaps with limits or as an option."""
    if get_origin(annotation) in (Annotated, Union):
        return any(map(_is_number, get_args(annotation)))
    return annotation in (int, float)


def _text(value: object) -> str | None:
    """Return what a browser sends for an input with this value. For a box that is not ticked, that is nothing."""
    if value is None or isinstance(value, bool):
        return "on" if value else None
    return input_text(value) if isinstance(value, int | float) else str(value)
