"""Flowable 6.7 and later, through its open-source REST API."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urljoin

from pydantic import AwareDatetime

from app.engines.interface import (
    KEY_VARIABLE,
    OUTCOME_VARIABLE,
    EndedInstance,
    HistoryDepth,
    Version,
    integer_type,
    outcome_of,
)
from app.engines.jobs import JOBS_AT_ONCE, LOCK_SECONDS, RETRIES, RETRY_SECONDS, WORKER, Job, JobEngine
from app.engines.replies import Created, Definition, Release, Reply
from app.engines.settings import EngineSettings
from app.engines.transport import Transport

_ABRUPT_ENDS = ("terminate end event", "ERROR_EVENT")  # The delete reason starts with one of these.


class _TenantDefinition(Definition):
    tenant_id: str | None = None


class _Variable(Reply):
    name: str
    value: Any = None


class _Instance(Reply):
    id: str
    business_key: str | None = None
    process_definition_id: str
    start_time: AwareDatetime
    end_time: AwareDatetime | None = None
    delete_reason: str | None = None
    state: str | None = None
    variables: list[_Variable] | None = None


class _Found[T](Reply):
    data: list[T]


class _Job(Reply):
    id: str
    element_id: str
    process_instance_id: str
    variables: list[_Variable]


class Flowable(JobEngine):
    """This engine's rows give a version's id but not its definition, so the client looks the versions up."""

    def __init__(self, settings: EngineSettings) -> None:
        super().__init__(settings)
        # Both the REST app and the Spring Boot starter serve jobs beside the process API.
        jobs_url = urljoin(settings.url.rstrip("/"), "external-job-api")
        self._jobs = Transport(settings.model_copy(update={"url": jobs_url}), self._is_busy)
        self._definition_of: dict[str, str] = {}

    def check(self) -> str:
        return self._http.read(Release, "GET", "/management/engine").version

    def history_depth(self, definition: str) -> HistoryDepth:
        query = {"processDefinitionKey": definition, "size": 1, "includeProcessVariables": True, **self._in_tenant()}
        running = self._http.read(_Found[_Instance], "POST", "/query/process-instances", json=query).data
        if not running:
            return "untried"
        recorded = self._page({"processInstanceIds": [running[0].id], "includeProcessVariables": True})
        if not recorded:
            return "nothing"
        return "enough" if recorded[0].variables else "no_variables" if running[0].variables else "untried"

    def _deploy(self, definition: str, model: bytes) -> Version | None:
        deployment = self._http.write(
            Created,
            "/repository/deployments",
            params={"deploymentName": definition},
            data={"tenantId": self._tenant},
            files={"file": (f"{definition}.bpmn20.xml", model)},
        )
        return next(self._versions(definition, deploymentId=deployment.id), None)

    def model(self, version_id: str) -> bytes:
        path = f"/repository/process-definitions/{quote(version_id, safe=':')}/resourcedata"
        return self._http.send("GET", path, repeatable=True).content

    def newest(self, definition: str) -> Version | None:
        return next(self._versions(definition, latest="true"), None)

    def start(self, version_id: str, key: str, variables: Mapping[str, Any]) -> str:
        body = {"processDefinitionId": version_id, "businessKey": key, "variables": _all_typed(variables)}
        return self._http.write(Created, "/runtime/process-instances", json=body).id

    def find(self, definition: str, key: str) -> str | None:
        rows = self._all({"processDefinitionKey": definition, "processBusinessKey": key})
        return next((row.id for row in rows if row.business_key == key), None)

    def shows_any(self, definition: str) -> bool:
        return bool(self._page({"processDefinitionKey": definition, "size": 1}))

    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        # Rows with one end time come in any order, so offsets lose some. Each page begins at the second in which
        # the last one stopped, and grows where a single second holds more than a page.
        size, previous = self._page_size, set[str]()
        while True:
            query = {"processDefinitionKeyIn": list(definitions), "finished": True, "finishedAfter": _date(since)}
            rows = self._page(query | {"sort": "endTime", "order": "asc", "size": size})
            new = [row for row in self._among(definitions, rows) if row.id not in previous]
            for first in range(0, len(new), self._page_size):
                yield self._with_outcomes(new[first : first + self._page_size])
            if len(rows) < size:
                return
            previous = {row.id for row in rows}
            last_second = (rows[-1].end_time or since).replace(microsecond=0)
            since, size = (last_second, self._page_size) if last_second > since else (since, 2 * size)

    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        for row in self._all({"processDefinitionKey": definition, "finished": False, "startedAfter": _date(since)}):
            if row.end_time is None:
                yield row.id, row.start_time

    def fetch_jobs(self, topics: Mapping[str, Collection[str]]) -> list[Job]:
        """The wrapper names the variables to send, and adds the business key to them."""
        jobs = []
        lock = {"workerId": WORKER, "numberOfTasks": JOBS_AT_ONCE, "lockDuration": f"PT{LOCK_SECONDS}S"}
        for topic in topics:
            for job in self._jobs.write(list[_Job], "/acquire/jobs", json={"topic": topic, **lock}):
                variables = {variable.name: variable.value for variable in job.variables}
                key = variables.pop(KEY_VARIABLE, None)
                jobs.append(Job(job.id, topic, job.element_id, job.process_instance_id, key, variables))
        return jobs

    def complete_job(self, job: Job, variables: Mapping[str, Any]) -> None:
        body = {"workerId": WORKER, "variables": _all_typed(variables)}
        self._jobs.send("POST", f"/acquire/jobs/{job.id}/complete", repeatable=False, json=body)

    def fail_job(self, job: Job, reason: str) -> None:
        body = {"workerId": WORKER, "errorMessage": reason, "retries": RETRIES, "retryTimeout": f"PT{RETRY_SECONDS}S"}
        self._jobs.send("POST", f"/acquire/jobs/{job.id}/fail", repeatable=False, json=body)

    def ended_under(self, job: Job, definitions: Collection[str]) -> list[EndedInstance]:
        rows = self._among(definitions, self._page({"superProcessInstanceId": job.instance_id}))
        return self._with_outcomes(rows) if rows else []

    def _among(self, definitions: Collection[str], rows: list[_Instance]) -> list[_Instance]:
        if any(row.process_definition_id not in self._definition_of for row in rows):
            self._definition_of |= {version.id: name for name in definitions for version in self._versions(name)}
        return [row for row in rows if self._definition_of.get(row.process_definition_id) in definitions]

    def _with_outcomes(self, rows: list[_Instance]) -> list[EndedInstance]:
        stating = {
            "processInstanceIds": [row.id for row in rows],
            "variables": [{"name": OUTCOME_VARIABLE, "operation": "like", "value": "%", "type": "string"}],
            "includeProcessVariables": True,
        }
        stated = {
            row.id: variable.value
            for row in self._all(stating)
            for variable in row.variables or ()
            if variable.name == OUTCOME_VARIABLE
        }
        ended = []
        for row in rows:
            if row.end_time:
                abrupt = (row.delete_reason or "").startswith(_ABRUPT_ENDS)
                cancelled = row.state == "cancelled" or row.delete_reason is not None
                outcome = outcome_of(cancelled=cancelled, abrupt=abrupt, stated=stated.get(row.id))
                definition = self._definition_of[row.process_definition_id]
                ended.append(EndedInstance(row.id, row.business_key, definition, row.start_time, row.end_time, outcome))
        return ended

    def _versions(self, definition: str, **filters: str) -> Iterator[Version]:
        offset = 0
        while True:
            query = {"key": definition, "sort": "id", "start": offset, "size": self._page_size, **filters}
            rows = self._http.read(
                _Found[_TenantDefinition], "GET", "/repository/process-definitions", params=query
            ).data
            for row in rows:
                if row.key == definition and (row.tenant_id or None) == self._tenant:
                    yield Version(row.id, row.version)
            if len(rows) < self._page_size:
                return
            offset += len(rows)

    def _all(self, query: dict[str, Any]) -> Iterator[_Instance]:
        offset = 0
        while True:
            rows = self._page(query | {"sort": "processInstanceId", "start": offset, "size": self._page_size})
            yield from rows
            if len(rows) < self._page_size:
                return
            offset += len(rows)

    def _page(self, query: dict[str, Any]) -> list[_Instance]:
        path = "/query/historic-process-instances"
        return self._http.read(_Found[_Instance], "POST", path, json=query | self._in_tenant()).data

    def _in_tenant(self) -> dict[str, Any]:
        return {"tenantId": self._tenant} if self._tenant else {"withoutTenantId": True}


def _date(moment: datetime) -> str:
    """Write a time in whole seconds and UTC, which is the one form that every release reads."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _all_typed(variables: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name, "value": value, **_type(value)} for name, value in variables.items()]


def _type(value: Any) -> dict[str, str]:
    match value:
        case None:
            return {}
        case bool():
            return {"type": "boolean"}
        case int():
            return {"type": integer_type(value).lower()}
        case float():
            return {"type": "double"}
        case str():
            return {"type": "string"}
    return {"type": "json"}
