"""What Variantry asks of any engine. A `definition` is a BPMN process id, whatever the engine calls it."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import requests

from app.engines import bpmn
from app.engines.errors import EngineLacks, EngineRefused
from app.engines.settings import EngineSettings
from app.engines.transport import Transport

PAGE_SIZE = 1000  # This is also the most ids that Oracle takes in one IN list.

# Process variables through which a model and Variantry talk.
KEY_VARIABLE = "variantry_key"
VARIANT_VARIABLE = "variantry_variant"
OUTCOME_VARIABLE = "variantry_outcome"


@dataclass(frozen=True, slots=True)
class Version:
    """One deployed version of a definition."""

    id: str
    number: int


@dataclass(frozen=True, slots=True)
class EndedInstance:
    id: str
    key: str | None
    definition: str
    started_at: datetime
    ended_at: datetime
    outcome: str


class Engine(ABC):
    """A client for one engine. It is safe to share between threads, and any call may raise `app.engines.errors`."""

    # Whether the engine's own report of a failed start means that it has stopped working on it.
    starts_in_one_transaction = True

    def __init__(self, settings: EngineSettings) -> None:
        self._http = Transport(settings, self._is_busy)
        self._tenant = settings.tenant
        self._page_size = PAGE_SIZE

    @abstractmethod
    def check(self) -> str:
        """Return the engine's release, such as "7.24.0"."""

    @abstractmethod
    def deploy(self, definition: str, model: bytes) -> Version: ...

    @abstractmethod
    def newest(self, definition: str) -> Version | None: ...

    @abstractmethod
    def start(self, version_id: str, key: str, variables: Mapping[str, Any]) -> str:
        """Start an instance and return its id.

        This is not idempotent: after `EngineFailed`, call `find` before trying again.
        """

    @abstractmethod
    def find(self, definition: str, key: str) -> str | None:
        """Return the id of the running or ended instance that `start` made with this key, if there is one."""

    @abstractmethod
    def shows_every_start(self) -> bool:
        """Return whether it proves that no such instance exists when `find` returns None."""

    @abstractmethod
    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        """Pages of the instances that ended at or after `since`, oldest end first. An instance may come twice."""

    @abstractmethod
    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        """The id and start of each instance that began at or after `since` and has not ended."""

    def _is_busy(self, response: requests.Response) -> bool:
        return False

    def _deployed(self, definition: str, version: Version | None) -> Version:
        if version is None:
            raise EngineRefused(f"The engine took the file but found no executable process “{definition}” in it.")
        return version


class ModelReadingEngine(Engine):
    """An engine that does not record whether an end was abrupt. The client finds out from the model's end events."""

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        self._abrupt_ends: dict[str, list[str]] = {}  # A deployed version never changes.

    @abstractmethod
    def _model(self, version_id: str) -> bytes: ...

    @abstractmethod
    def _passed_through(self, instance_ids: list[str], element_ids: list[str]) -> set[str]: ...

    def _ended_abruptly(self, instances: list[tuple[str, str, str]]) -> set[str]:
        """Return the ids of the instances that ended abruptly. Each is given as its id, definition and version id."""
        by_version: dict[tuple[str, str], list[str]] = {}
        for instance_id, definition, version_id in instances:
            by_version.setdefault((definition, version_id), []).append(instance_id)
        abrupt: set[str] = set()
        for (definition, version_id), instance_ids in by_version.items():
            if version_id not in self._abrupt_ends:
                try:
                    self._abrupt_ends[version_id] = bpmn.abrupt_ends(self._model(version_id), definition)
                except EngineLacks:
                    continue  # History outlives deleted deployments.
            if ends := self._abrupt_ends[version_id]:
                abrupt |= self._passed_through(instance_ids, ends)
        return abrupt


def outcome_of(*, cancelled: bool, abrupt: bool, stated: object) -> str:
    """Decide an instance's outcome.

    A model may state one in OUTCOME_VARIABLE, but a cancelled instance is never a success.
    """
    word = "" if stated is None else str(stated).strip().lower()
    if word == "void":
        return word
    if cancelled:
        return "cancelled"
    if word:
        return word if word in ("completed", "cancelled") else "failed"
    return "failed" if abrupt else "completed"


def integer_type(value: int) -> str:
    """Java's name for the narrowest usual type that holds the number."""
    return "Integer" if -(2**31) <= value < 2**31 else "Long" if -(2**63) <= value < 2**63 else "Double"
