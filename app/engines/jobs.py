"""The work that a wrapper model leaves for Variantry: Camunda 7's external tasks, and Flowable's worker jobs."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from app.engines.interface import EndedInstance, Engine

WORKER = "variantry"  # Every node has this name, because any of them gives a job the same answer.
JOBS_AT_ONCE = 50
LOCK_SECONDS = 10  # After a crash, a job must come free well before the wrapper's timer gives up on it.
RETRY_SECONDS = 60
RETRIES = 3  # A failure never lowers this count, so a job goes through by itself once its cause is put right.


@dataclass(frozen=True, slots=True)
class Job:
    id: str
    topic: str
    element_id: str
    instance_id: str
    business_key: str | None
    variables: Mapping[str, Any]

    @property
    def key(self) -> str:
        return self.business_key or self.instance_id


class JobEngine(Engine):
    @abstractmethod
    def fetch_jobs(self, topics: Mapping[str, Collection[str]]) -> list[Job]:
        """Lock and return some jobs of these topics. Each topic comes with the names of the variables to read."""

    @abstractmethod
    def complete_job(self, job: Job, variables: Mapping[str, Any]) -> None:
        """Let the job's instance go on. Raise `EngineLacks` if it no longer waits for the job."""

    @abstractmethod
    def fail_job(self, job: Job, reason: str) -> None:
        """Show the reason in the engine, and have the job offered again after `RETRY_SECONDS`."""

    @abstractmethod
    def ended_under(self, job: Job, definitions: Collection[str]) -> list[EndedInstance]:
        """Return the ended instances of these definitions that the job's instance has called."""
