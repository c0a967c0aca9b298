"""Flowable 6.7 and later, through its open-source REST API."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import AwareDatetime

from app.engines.interface import OUTCOME_VARIABLE, EndedInstance, Engine, Version, integer_type, outcome_of
from app.engines.replies import Created, Definition, Release, Reply

_TERMINATE_END = "terminate end event"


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


class Flowable(Engine):
    """This engine's rows give a version's id but not its definition, so the client looks the versions up."""

    def check(self) -> str:
        return self._http.read(Release, "GET", "/management/engine").version

    def deploy(self, definition: str, model: bytes) -> Version:
        deployment = self._http.write(
            Created,
            "/repository/deployments",
            params={"deploymentName": definition},
            data={"tenantId": self._tenant},
            files={"file": (f"{definition}.bpmn20.xml", model)},
        )
        return self._deployed(definition, next(self._versions(definition, deploymentId=deployment.id), None))

    def newest(self, definition: str) -> Version | None:
        return next(self._versions(definition, latest="true"), None)

    def start(self, version_id: str, key: str, variables: Mapping[str, Any]) -> str:
        typed = [{"name": name, "value": value, **_type(value)} for name, value in variables.items()]
        body = {"processDefinitionId": version_id, "businessKey": key, "variables": typed}
        return self._http.write(Created, "/runtime/process-instances", json=body).id

    def find(self, definition: str, key: str) -> str | None:
        rows = self._all({"processDefinitionKey": definition, "processBusinessKey": key})
        return next((row.id for row in rows if row.business_key == key), None)

    def shows_every_start(self) -> bool:
        # History is written in the start's own transaction, unless it is switched off.
        return bool(self._page({"size": 1}))

    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        # Rows with one end time come in any order, so offsets lose some. Each page begins at the second in which
        # the last one stopped, and grows where a single second holds more than a page.
        definition_of: dict[str, str] = {}
        size, previous = self._page_size, set[str]()
        while True:
            query = {"processDefinitionKeyIn": list(definitions), "finished": True, "finishedAfter": _date(since)}
            rows = self._page(query | {"sort": "endTime", "order": "asc", "size": size})
            if any(row.process_definition_id not in definition_of for row in rows):
                definition_of = {version.id: name for name in definitions for version in self._versions(name)}
            new = [row for row in rows if row.id not in previous and row.process_definition_id in definition_of]
            for first in range(0, len(new), self._page_size):
                yield self._with_outcomes(new[first : first + self._page_size], definition_of)
            if len(rows) < size:
                return
            previous = {row.id for row in rows}
            last_second = (rows[-1].end_time or since).replace(microsecond=0)
            since, size = (last_second, self._page_size) if last_second > since else (since, 2 * size)

    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        for row in self._all({"processDefinitionKey": definition, "finished": False, "startedAfter": _date(since)}):
            if row.end_time is None:
                yield row.id, row.start_time

    def _with_outcomes(self, rows: list[_Instance], definition_of: dict[str, str]) -> list[EndedInstance]:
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
                abrupt = (row.delete_reason or "").startswith(_TERMINATE_END)
                cancelled = row.state == "cancelled" or (row.delete_reason is not None and not abrupt)
                outcome = outcome_of(cancelled=cancelled, abrupt=abrupt, stated=stated.get(row.id))
                definition = definition_of[row.process_definition_id]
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
        tenant: dict[str, Any] = {"tenantId": self._tenant} if self._tenant else {"withoutTenantId": True}
        return self._http.read(_Found[_Instance], "POST", "/query/historic-process-instances", json=query | tenant).data


def _date(moment: datetime) -> str:
    """Write a time in whole seconds and UTC, which is the one form that every release reads."""
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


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
