"""Reads what was typed into a form, and keeps track of what is wrong with it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from flask import render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from werkzeug.datastructures import MultiDict

from app.errors import Conflict, InvalidInput, TooLarge, Unavailable
from app.fields import InvalidFields, parse

WHOLE_FORM = ""
_PLAIN_NUMBERS = "Write plain numbers, such as 1000, 2500.5"
_PLAIN_WORDS = {
    "Field required": "Fill this in",
    "String should have at least 1 character": "Fill this in",
    "Input should be a valid integer, unable to parse string as an integer": "Enter a whole number",
    "Input should be a valid number, unable to parse string as a number": _PLAIN_NUMBERS,
    "Input should": "This must",
    "String should": "This must",
}


class Form:
    def __init__(self, initial: Mapping[str, Any] | None = None) -> None:
        self.initial, self.is_sent = initial, request.method == "POST"
        self.values: MultiDict[str, Any] = MultiDict(request.form if self.is_sent else initial)
        self.errors: dict[str, str] = {}

    def reset(self) -> None:
        self.values = MultiDict(self.initial)

    def value(self, name: str) -> Any:
        return self.values.get(name, "")

    def numbers(self, name: str) -> list[str]:
        """Split an input into numbers. "1,500" could be one number or two, so it is refused."""
        parts = re.split(r"[,;]?\s+|;", str(self.value(name)).strip())
        for part in parts:
            try:
                float(part)
            except ValueError:
                self.refuse(name, f"“{part[:30]}” cannot be read. {_PLAIN_NUMBERS}")
        return parts

    def seconds(self, name: str, unit: int) -> float | str | None:
        """Convert an input to seconds. Text that is no number is passed on, so that validation reports it."""
        text = str(self.value(name)).strip()
        try:
            return unit * float(text)
        except ValueError:
            return text or None

    def parse[Model: BaseModel](self, model: type[Model], **given: object) -> Model:
        """Validate the form against a model. An input that was left empty counts as not given."""
        typed = {name: self.value(name) for name in model.model_fields if self.value(name) != ""}
        return parse(model, typed | given, from_text=True)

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
        return render_template(template, form=self, **context), 422 if self.errors else 200


def query[Model: BaseModel](model: type[Model]) -> Model:
    given = {name: text for name, text in request.args.items() if text and name in model.model_fields}
    return parse(model, given, from_text=True)
