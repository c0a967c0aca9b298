"""What Variantry asks of any engine. A `definition` is a BPMN process id, whatever the engine calls it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import requests

from app.engines import bpmn
from app.engines.errors import AnswerLost, EngineFailed, EngineLacks, EngineRefused
from app.engines.settings import EngineSettings
from app.engines.transport import Transport

PAGE_SIZE = 1000  # This is also the most ids that Oracle takes in one IN list.

# Process variables through which a model and Variantry talk.
KEY_VARIABLE = "variantry_key"
VARIANT_VARIABLE = "variantry_variant"
OUTCOME_VARIABLE = "variantry_outcome"

# What the history holds of a running instance. It is "untried" while no instance is running.
type HistoryDepth = Literal["enough", "no_variables", "nothing", "untried"]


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

    # Whether a start and its history are one transaction, which is over once the engine reports that it failed.
    starts_in_one_transaction = True

    def __init__(self, settings: EngineSettings) -> None:
        self._http = Transport(settings, self._is_busy)
        self._tenant = settings.tenant
        self._page_size = PAGE_SIZE

    @abstractmethod
    def check(self) -> str:
        """Return the engine's release, such as "7.24.0"."""

    def clock_ahead_seconds(self) -> float | None:
        """Return how far the engine's clock was ahead of ours at its latest answer, if that told the time."""
        return self._http.clock_ahead_seconds

    def lacks(self, permission: str, definition: str) -> bool:
        """Return whether the engine says that we lack a permission. Only the Camunda 7 family can be asked."""
        return False

    @abstractmethod
    def history_depth(self, definition: str) -> HistoryDepth:
        """No engine's API tells its history level, so this looks at what was recorded."""

    def deploy(self, definition: str, model: bytes) -> Version:
        try:
            version = self._deploy(definition, model)
        except AnswerLost:
            raise
        except EngineFailed as error:  # Flowable and the Camunda 7 family answer 500 to a model that they cannot parse.
            raise EngineRefused(error.message) from error
        if version is None:
            raise EngineRefused(f"The engine took the file but found no executable process “{definition}” in it.")
        return version

    @abstractmethod
    def model(self, version_id: str) -> bytes: ...

    def retention_days(self, version_id: str) -> int | None:
        """Return the version's own limit on how long its history is kept, if it has one."""
        return None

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
    def shows_any(self, definition: str) -> bool:
        """Return whether the history shows an instance of the definition, which proves that we may read it."""

    @abstractmethod
    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        """Pages of the instances that ended at or after `since`, oldest end first. An instance may come twice."""

    @abstractmethod
    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        """The id and start of each instance that began at or after `since` and has not ended."""

    def _is_busy(self, response: requests.Response) -> bool:
        return False

    @abstractmethod
    def _deploy(self, definition: str, model: bytes) -> Version | None: ...


class ModelReadingEngine(Engine):
    """An engine that does not record whether an end was abrupt. The client finds out from the model's end events."""

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        self._abrupt_ends: dict[str, list[str]] = {}  # A deployed version never changes.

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
                    self._abrupt_ends[version_id] = bpmn.abrupt_ends(self.model(version_id), definition)
                except EngineLacks:
                    continue  # History outlives deleted deployments.
            if ends := self._abrupt_ends[version_id]:
                abrupt |= self._passed_through(instance_ids, ends)
        return abrupt


def outcome_of(*, cancelled: bool, abrupt: bool, stated: object) -> str:
    """Decide an instance's outcome.

    A model may state one in OUTCOME_VARIABLE, but a cancelled instance is never a success. An instance whose error
    its caller caught is recorded as cancelled too, though it failed.
    """
    word = "" if stated is None else str(stated).strip().lower()
    if word == "void":
        return word
    if cancelled and not abrupt:
        return "cancelled"
    if word:
        return word if word in ("completed", "cancelled") else "failed"
    return "failed" if abrupt else "completed"


def release_numbers(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


def integer_type(value: int) -> str:
    """Java's name for the narrowest usual type that holds the number."""
    return "Integer" if -(2**31) <= value < 2**31 else "Long" if -(2**63) <= value < 2**63 else "Double"
