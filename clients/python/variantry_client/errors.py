"""What a call can fail with."""


class VariantryError(Exception):
    """`status` is the HTTP status, if there was an answer. `field` names the input at fault, if the service did."""

    def __init__(self, message: str, status: int | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field


class Unavailable(VariantryError):
    """The service is down, slow or failing. The same call may succeed later."""


class Refused(VariantryError):
    """The service will not take the call as it is, for example because of its token or an unknown process."""
