"""Errors in business terms. Each message tells the reader what is wrong and what to do next."""


class VariantryError(Exception):
    """The base of every error that users are shown.

    `field` is the dotted path of the input at fault, if there is one.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.message, self.field = message, field

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InvalidInput(VariantryError):
    """The request can never succeed as it stands."""


class TooLarge(VariantryError):
    """The input is past a stated limit."""


class NotFound(VariantryError):
    """The process, experiment, proposal or instance does not exist."""


class Conflict(VariantryError):
    """The request contradicts what is stored."""


class Unavailable(VariantryError):
    """The same request may succeed later."""
