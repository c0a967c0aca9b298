"""The client for each kind of engine."""

from app.engines.camunda7 import Camunda7
from app.engines.camunda8 import Camunda8
from app.engines.flowable import Flowable
from app.engines.interface import Engine
from app.engines.settings import EngineSettings

_CLIENTS: dict[str, type[Engine]] = {"camunda7": Camunda7, "camunda8": Camunda8, "flowable": Flowable}


def connect(settings: EngineSettings) -> Engine:
    """Create the client for an engine. This makes no call yet."""
    return _CLIENTS[settings.kind](settings)
