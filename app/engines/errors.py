"""How a call to an engine fails. What matters most is whether the call may still have had its effect."""

from app.errors import InvalidInput, Unavailable


class EngineRefused(InvalidInput):
    """The engine understood the request and will never accept it."""


class EngineLacks(EngineRefused):
    """The engine has no such resource."""


class EngineUnavailable(Unavailable):
    """The call failed. Unless it is one of the narrower kinds below, the engine did not act on it."""

    retry_after_seconds: float = 0


class EngineFailed(EngineUnavailable):
    """The engine reported a failure of its own. The call is over, but may have had its effect."""


class AnswerLost(EngineFailed):
    """The request went out and no usable answer came back. The engine may be working on it still."""


EngineError = (EngineRefused, EngineUnavailable)
