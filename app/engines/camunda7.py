"""Camunda 7, Operaton and CIB seven, through `engine-rest`."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import requests
from pydantic import AwareDatetime, Field

from app.engines.errors import EngineRefused
from app.engines.interface import (
    OUTCOME_VARIABLE,
    EndedInstance,
    ModelReadingEngine,
    Version,
    integer_type,
    outcome_of,
)
from app.engines.replies import Created, Definition, Release, Reply

LONGEST_KEY = 255
LONGEST_STRING = 4000
# These codes mean an optimistic locking conflict and a deadlock.
_ROLLED_BACK = re.compile(rb'"code"\s*:\s*(1|10000)\b')
_BY_ID = {"sortBy": "instanceId", "sortOrder": "asc"}
_INSTANCES = "/history/process-instance"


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


class Camunda7(ModelReadingEngine):
    """This engine silently ignores a filter that it does not know, so the client checks every row again."""

    def check(self) -> str:
        return self._http.read(Release, "GET", "/version").version

    def deploy(self, definition: str, model: bytes) -> Version:
        deployment = self._http.write(
            _Deployment,
            "/deployment/create",
            data={"deployment-name": definition, "deployment-source": "variantry", "tenant-id": self._tenant},
            files={"data": (f"{definition}.bpmn", model)},
        )
        return self._deployed(definition, _newest(definition, (deployment.deployed_process_definitions or {}).values()))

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
        body = {"businessKey": key, "variables": {name: _typed(value) for name, value in variables.items()}}
        return self._http.write(Created, f"/process-definition/{quote(version_id, safe=':')}/start", json=body).id

    def find(self, definition: str, key: str) -> str | None:
        rows = self._instances({"processDefinitionKey": definition, "processInstanceBusinessKey": key})
        return next(
            (row.id for row in rows if (row.process_definition_key, row.business_key) == (definition, key)), None
        )

    def shows_every_start(self) -> bool:
        # History is written in the start's own transaction, unless it is switched off.
        return bool(self._http.read(list[_Instance], "POST", _INSTANCES, params={"maxResults": 1}, json={}))

    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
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

    def _with_outcomes(self, rows: list[_Instance]) -> list[EndedInstance]:
        if not rows:
            return []
        query = {"processInstanceIdIn": [row.id for row in rows], "variableNameIn": [OUTCOME_VARIABLE]}
        variables = self._all(list[_Variable], "/history/variable-instance", query, deserializeValues="false")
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

    def _model(self, version_id: str) -> bytes:
        xml = self._http.read(_Model, "GET", f"/process-definition/{quote(version_id, safe=':')}/xml").xml
        return re.sub(r"^\ufeff?<\?xml.*?\?>", "", xml).encode()  # The declared encoding was the file's, not ours.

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


def _date(moment: datetime) -> str:
    """Write a time with exactly three decimals.

    The engine refuses a time with none, and misreads six as minutes later.
    """
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "+0000")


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
