"""Camunda 7, Operaton and CIB seven, through `engine-rest`."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests
from pydantic import AwareDatetime, Field

from app.engines.errors import EngineRefused, EngineUnavailable
from app.engines.interface import (
    OUTCOME_VARIABLE,
    EndedInstance,
    HistoryDepth,
    ModelReadingEngine,
    Version,
    integer_type,
    outcome_of,
)
from app.engines.jobs import JOBS_AT_ONCE, LOCK_SECONDS, RETRIES, RETRY_SECONDS, WORKER, Job, JobEngine
from app.engines.replies import Created, Definition, Release, Reply

LONGEST_KEY = 255
LONGEST_STRING = 4000
# These codes mean an optimistic locking conflict and a deadlock.
_ROLLED_BACK = re.compile(rb'"code"\s*:\s*(1|10000)\b')
_BY_ID = {"sortBy": "instanceId", "sortOrder": "asc"}
_INSTANCES = "/history/process-instance"
_VARIABLES = "/history/variable-instance"
_PROCESS_DEFINITION = {"resourceName": "process-definition", "resourceType": 6}


class _Deployment(Reply):
    deployed_process_definitions: dict[str, Definition] | None = None


class _Model(Reply):
    xml: str = Field(alias="bpmn20Xml")


class _Instance(Reply):
    id: str
    business_key: str | None = None
    process_definition_id: str
    process_definition_key: str
    start_time: AwareDatetime
    end_time: AwareDatetime | None = None
    state: str


class _Variable(Reply):
    name: str
    process_instance_id: str
    value: Any = None


class _Retention(Reply):
    history_time_to_live: int | None = None


class _Link(Reply):
    rel: str


class _Options(Reply):
    links: list[_Link]


class _Permission(Reply):
    authorized: bool


class _Value(Reply):
    value: Any = None


class _Task(Reply):
    id: str
    topic_name: str
    activity_id: str
    process_instance_id: str
    business_key: str | None = None
    variables: dict[str, _Value]


class Camunda7(ModelReadingEngine, JobEngine):
    """This engine silently ignores a filter that it does not know, so the client checks every row again."""

    def check(self) -> str:
        return self._http.read(Release, "GET", "/version").version

    def lacks(self, permission: str, definition: str) -> bool:
        # The check below says no even if authorization is off. In that case, anyone is offered the link to create one.
        try:
            if any(link.rel == "create" for link in self._http.read(_Options, "OPTIONS", "/authorization").links):
                return False
        except EngineRefused:
            return False  # A gateway may offer only a part of the API.
        query = {"permissionName": permission, "resourceId": definition, **_PROCESS_DEFINITION}
        return not self._http.read(_Permission, "GET", "/authorization/check", params=query).authorized

    def history_depth(self, definition: str) -> HistoryDepth:
        query = {"processDefinitionKey": definition, **self._in_tenant()}
        running, _ = self._page(list[Created], "/process-instance", query, 0, maxResults="1")
        if not running:
            return "untried"
        if not any(self._instances({"processInstanceIds": [running[0].id]})):
            return "nothing"
        its = {"processInstanceIdIn": [running[0].id]}
        live, recorded = (
            self._page(list[Created], path, its, 0, maxResults="1", deserializeValues="false")[0]
            for path in ("/variable-instance", _VARIABLES)
        )
        return "enough" if recorded else "no_variables" if live else "untried"

    def _deploy(self, definition: str, model: bytes) -> Version | None:
        deployment = self._http.write(
            _Deployment,
            "/deployment/create",
            data={"deployment-name": definition, "deployment-source": "variantry", "tenant-id": self._tenant},
            files={"data": (f"{definition}.bpmn", model)},
        )
        return _newest(definition, (deployment.deployed_process_definitions or {}).values())

    def model(self, version_id: str) -> bytes:
        xml = self._http.read(_Model, "GET", f"{_version_path(version_id)}/xml").xml
        return re.sub(r"^\ufeff?<\?xml.*?\?>", "", xml).encode()  # The declared encoding was the file's, not ours.

    def retention_days(self, version_id: str) -> int | None:
        return self._http.read(_Retention, "GET", _version_path(version_id)).history_time_to_live

    def newest(self, definition: str) -> Version | None:
        tenant = {"tenantIdIn": self._tenant} if self._tenant else {"withoutTenantId": "true"}
        query = {"key": definition, "latestVersion": "true", "maxResults": 1, **tenant}
        return _newest(definition, self._http.read(list[Definition], "GET", "/process-definition", params=query))

    def start(self, version_id: str, key: str, variables: Mapping[str, Any]) -> str:
        # The engine would answer these with a 500, which we could not tell from a temporary failure.
        if len(key) > LONGEST_KEY:
            raise EngineRefused(f"The engine takes keys of up to {LONGEST_KEY} characters.")
        for name, value in variables.items():
            if isinstance(value, str) and len(value) > LONGEST_STRING:
                raise EngineRefused(f"“{name}” is longer than the {LONGEST_STRING:,} characters that the engine takes.")
        body = {"businessKey": key, "variables": _all_typed(variables)}
        return self._http.write(Created, f"{_version_path(version_id)}/start", json=body).id

    def find(self, definition: str, key: str) -> str | None:
        rows = self._instances({"processDefinitionKey": definition, "processInstanceBusinessKey": key})
        for row in rows:
            if (row.process_definition_key, row.business_key) == (definition, key):
                return row.id
        self._require_history([definition])
        return None

    def shows_any(self, definition: str) -> bool:
        query = {"processDefinitionKey": definition, **self._in_tenant()}
        rows, _ = self._page(list[_Instance], _INSTANCES, query, 0, maxResults="1")
        return any(row.process_definition_key == definition for row in rows)

    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        self._require_history(definitions)
        # Each page begins at the last end seen, because a growing offset makes the engine's work quadratic.
        already_read = 0
        while True:
            query = {
                **self._in_tenant(),
                "processDefinitionKeyIn": list(definitions),
                "finished": True,
                "finishedAfter": _date(since),
                "sorting": [{"sortBy": "endTime", "sortOrder": "asc"}, _BY_ID],
            }
            rows, more = self._page(list[_Instance], _INSTANCES, query, already_read)
            if page := self._with_outcomes([row for row in rows if row.process_definition_key in definitions]):
                yield page
            if not more:
                return
            last_end = rows[-1].end_time or since
            if last_end > since:
                since, already_read = last_end, sum(row.end_time == last_end for row in rows)
            else:
                already_read += len(rows)

    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        for row in self._instances(
            {"processDefinitionKey": definition, "unfinished": True, "startedAfter": _date(since)}
        ):
            if row.process_definition_key == definition and row.end_time is None:
                yield row.id, row.start_time

    def fetch_jobs(self, topics: Mapping[str, Collection[str]]) -> list[Job]:
        wanted = [
            {"topicName": topic, "lockDuration": 1000 * LOCK_SECONDS, "variables": list(names)}
            for topic, names in topics.items()
        ]
        body = {"workerId": WORKER, "maxTasks": JOBS_AT_ONCE, "topics": wanted}
        return [
            Job(
                task.id,
                task.topic_name,
                task.activity_id,
                task.process_instance_id,
                task.business_key,
                {name: variable.value for name, variable in task.variables.items()},
            )
            for task in self._http.write(list[_Task], "/external-task/fetchAndLock", json=body)
        ]

    def complete_job(self, job: Job, variables: Mapping[str, Any]) -> None:
        body = {"workerId": WORKER, "variables": _all_typed(variables)}
        self._http.send("POST", f"/external-task/{job.id}/complete", repeatable=False, json=body)

    def fail_job(self, job: Job, reason: str) -> None:
        body = {"workerId": WORKER, "errorMessage": reason, "retries": RETRIES, "retryTimeout": 1000 * RETRY_SECONDS}
        self._http.send("POST", f"/external-task/{job.id}/failure", repeatable=False, json=body)

    def ended_under(self, job: Job, definitions: Collection[str]) -> list[EndedInstance]:
        # The key has an index and the caller has none, so without the key each report would scan the whole history.
        rows = self._instances({"processInstanceBusinessKey": job.key, "superProcessInstanceId": job.instance_id})
        return self._with_outcomes([row for row in rows if row.process_definition_key in definitions])

    def _require_history(self, definitions: Collection[str]) -> None:
        """The engine leaves out the rows that we may not read, which would look as if there were none."""
        for definition in definitions:
            if not self.shows_any(definition) and self.lacks("READ_HISTORY", definition):
                raise EngineUnavailable(f"Variantry's user in the engine lacks READ_HISTORY on {definition}.")

    def _with_outcomes(self, rows: list[_Instance]) -> list[EndedInstance]:
        if not rows:
            return []
        query = {"processInstanceIdIn": [row.id for row in rows], "variableNameIn": [OUTCOME_VARIABLE]}
        variables = self._all(list[_Variable], _VARIABLES, query, deserializeValues="false")
        stated = {found.process_instance_id: found.value for found in variables if found.name == OUTCOME_VARIABLE}
        abrupt = self._ended_abruptly([(row.id, row.process_definition_key, row.process_definition_id) for row in rows])
        return [
            EndedInstance(
                row.id,
                row.business_key,
                row.process_definition_key,
                row.start_time,
                row.end_time,
                outcome_of(cancelled=row.state != "COMPLETED", abrupt=row.id in abrupt, stated=stated.get(row.id)),
            )
            for row in rows
            if row.end_time
        ]

    def _passed_through(self, instance_ids: list[str], element_ids: list[str]) -> set[str]:
        return {
            row.id for row in self._instances({"processInstanceIds": instance_ids, "executedActivityIdIn": element_ids})
        }

    def _in_tenant(self) -> dict[str, Any]:
        return {"tenantIdIn": [self._tenant]} if self._tenant else {"withoutTenantId": True}

    def _instances(self, query: dict[str, Any]) -> Iterator[_Instance]:
        return self._all(list[_Instance], _INSTANCES, query | self._in_tenant())

    def _all[T](self, reply: type[list[T]], path: str, query: dict[str, Any], **params: str) -> Iterator[T]:
        offset, more = 0, True
        while more:
            rows, more = self._page(reply, path, query | {"sorting": [_BY_ID]}, offset, **params)
            offset += len(rows)
            yield from rows

    def _page[T](
        self, reply: type[list[T]], path: str, query: dict[str, Any], offset: int, **params: str
    ) -> tuple[list[T], bool]:
        """Return one page of rows, and whether there may be more.

        The page shrinks to fit the engine's `queryMaxResultsLimit`.
        """
        size = self._page_size
        try:
            paging = {"firstResult": offset, "maxResults": size}
            rows = self._http.read(reply, "POST", path, params=paging | params, json=query)
        except EngineRefused as error:
            limit = re.search(r"results limit of (\d[\d,]*)", error.message, re.IGNORECASE)
            allowed = int(limit[1].replace(",", "")) if limit else size
            if not 0 < allowed < size:
                raise
            self._page_size = allowed
            return self._page(reply, path, query, offset, **params)
        return rows, len(rows) >= size

    def _is_busy(self, response: requests.Response) -> bool:
        return response.status_code == 500 and bool(_ROLLED_BACK.search(response.content))


def _newest(definition: str, deployed: Collection[Definition]) -> Version | None:
    return next((Version(found.id, found.version) for found in deployed if found.key == definition), None)


def _version_path(version_id: str) -> str:
    return f"/process-definition/{quote(version_id, safe=':')}"


def _date(moment: datetime) -> str:
    """Write a time with exactly three decimals.

    The engine refuses a time with none, and misreads six as minutes later.
    """
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "+0000")


def _all_typed(variables: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _typed(value) for name, value in variables.items()}


def _typed(value: Any) -> dict[str, Any]:
    match value:
        case None:
            return {"type": "Null", "value": None}
        case bool():
            return {"type": "Boolean", "value": value}
        case int():
            return {"type": integer_type(value), "value": value}
        case float():
            return {"type": "Double", "value": value}
        case str():
            return {"type": "String", "value": value}
    return {"type": "Json", "value": json.dumps(value)}
