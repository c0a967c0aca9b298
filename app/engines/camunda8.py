"""Camunda 8.8 and later, through the Orchestration Cluster REST API.

Names are the reverse of Camunda 7's: `processDefinitionId` is the BPMN id, `processDefinitionKey` one version.
"""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import requests
from pydantic import AwareDatetime, Json

from app.engines.errors import EngineFailed, EngineLacks, EngineUnavailable
from app.engines.interface import (
    KEY_VARIABLE,
    OUTCOME_VARIABLE,
    EndedInstance,
    HistoryDepth,
    ModelReadingEngine,
    Version,
    outcome_of,
    release_numbers,
)
from app.engines.replies import Reply

OLDEST_RELEASE = (8, 8)
BUSINESS_ID_RELEASE = (8, 9)
DEFAULT_TENANT = "<default>"
_BY_KEY = {"field": "processInstanceKey", "order": "ASC"}


class _Topology(Reply):
    gateway_version: str


class _Created(Reply):
    process_instance_key: str


class _Deployed(Reply):
    process_definition_id: str
    process_definition_key: str
    process_definition_version: int


class _Resource(Reply):
    process_definition: _Deployed | None = None


class _Deployment(Reply):
    deployments: list[_Resource]


class _Definition(Reply):
    process_definition_id: str
    process_definition_key: str
    version: int


class _Instance(Reply):
    process_instance_key: str
    process_definition_id: str
    process_definition_key: str
    start_date: AwareDatetime
    end_date: AwareDatetime | None = None
    state: str
    tags: list[str] | None = None
    business_id: str | None = None


class _Variable(Reply):
    name: str
    value: Json[Any]
    scope_key: str
    process_instance_key: str


class _Position(Reply):
    end_cursor: str | None = None


class _Found[T](Reply):
    items: list[T]
    page: _Position


class Camunda8(ModelReadingEngine):
    starts_in_one_transaction = False  # Searches read an exported copy, which lags by no stated bound.
    _release: tuple[int, ...] = ()

    def check(self) -> str:
        release = self._http.read(_Topology, "GET", "/topology").gateway_version
        numbers = release_numbers(release)
        if numbers < OLDEST_RELEASE:
            raise EngineUnavailable(f"This is Camunda {release}. Variantry needs 8.8 or later.")
        self._release = numbers
        return release

    def history_depth(self, definition: str) -> HistoryDepth:
        # This engine has no history levels, and no other record to compare its history with.
        return "enough" if self.shows_any(definition) else "untried"

    def _deploy(self, definition: str, model: bytes) -> Version | None:
        files = {"resources": (f"{definition}.bpmn", model)}
        deployment = self._http.write(_Deployment, "/deployments", data=self._in_tenant(), files=files)
        versions = (
            Version(process.process_definition_key, process.process_definition_version)
            for resource in deployment.deployments
            if (process := resource.process_definition) and process.process_definition_id == definition
        )
        return next(versions, None)

    def newest(self, definition: str) -> Version | None:
        query = {"filter": {"processDefinitionId": definition, "isLatestVersion": True, **self._tenant_filter()}}
        found = self._http.read(_Found[_Definition], "POST", "/process-definitions/search", json=query).items
        versions = [
            Version(row.process_definition_key, row.version) for row in found if row.process_definition_id == definition
        ]
        return max(versions, key=lambda version: version.number, default=None)

    def start(self, version_id: str, key: str, variables: Mapping[str, Any]) -> str:
        if not self._release:
            try:
                self.check()
            except EngineFailed as error:  # The start was never sent, so it must not be marked as unknown.
                raise EngineUnavailable(error.message) from error
        body = {"processDefinitionKey": version_id, "tags": [_tag(key)], **self._in_tenant()}
        if self._release >= BUSINESS_ID_RELEASE:
            body |= {"businessId": key, "variables": dict(variables)}
        else:
            body |= {"variables": {**variables, KEY_VARIABLE: key}}
        return self._http.write(_Created, "/process-instances", json=body).process_instance_key

    def find(self, definition: str, key: str) -> str | None:
        tag = _tag(key)
        for page in self._instances({"processDefinitionId": definition, "tags": [tag]}):
            for row in page:
                if row.process_definition_id == definition and tag in (row.tags or ()):
                    return row.process_instance_key
        return None

    def shows_any(self, definition: str) -> bool:
        query = {"filter": {"processDefinitionId": definition, **self._tenant_filter()}, "page": {"limit": 1}}
        return bool(self._http.read(_Found[_Instance], "POST", "/process-instances/search", json=query).items)

    def ended(self, definitions: Collection[str], since: datetime) -> Iterator[list[EndedInstance]]:
        # The bound on endDate also keeps out null sort values, on which the engine's cursors fail.
        wanted = {
            "processDefinitionId": {"$in": list(definitions)},
            "state": {"$in": ["COMPLETED", "TERMINATED"]},
            "endDate": {"$gte": _date(since)},
        }
        for page in self._instances(wanted, {"field": "endDate", "order": "ASC"}):
            if rows := [row for row in page if row.process_definition_id in definitions]:
                yield self._with_outcomes(rows)

    def running(self, definition: str, since: datetime) -> Iterator[tuple[str, datetime]]:
        wanted = {"processDefinitionId": definition, "endDate": {"$exists": False}, "startDate": {"$gte": _date(since)}}
        for page in self._instances(wanted):
            for row in page:
                if row.process_definition_id == definition and row.end_date is None:
                    yield row.process_instance_key, row.start_date

    def _with_outcomes(self, rows: list[_Instance]) -> list[EndedInstance]:
        query = {
            "filter": {
                "processInstanceKey": {"$in": [row.process_instance_key for row in rows]},
                "name": {"$in": [KEY_VARIABLE, OUTCOME_VARIABLE]},
            },
            "sort": [{"field": "variableKey", "order": "ASC"}],
        }
        variables = {
            (found.process_instance_key, found.name): found.value
            for page in self._search(_Found[_Variable], "/variables/search", query, truncateValues="false")
            for found in page
            if found.scope_key == found.process_instance_key and found.value is not None
        }
        abrupt = self._ended_abruptly(
            [(row.process_instance_key, row.process_definition_id, row.process_definition_key) for row in rows]
        )
        ended = []
        for row in rows:
            if row.end_date:
                id_ = row.process_instance_key
                key = variables.get((id_, KEY_VARIABLE), row.business_id)
                stated = variables.get((id_, OUTCOME_VARIABLE))
                outcome = outcome_of(cancelled=row.state != "COMPLETED", abrupt=id_ in abrupt, stated=stated)
                key_text = None if key is None else str(key)
                ended.append(
                    EndedInstance(id_, key_text, row.process_definition_id, row.start_date, row.end_date, outcome)
                )
        return ended

    def model(self, version_id: str) -> bytes:
        model = self._http.send("GET", f"/process-definitions/{version_id}/xml", repeatable=True).content
        if not model:
            raise EngineLacks(f"The engine has no model for version {version_id}.")
        return model

    def _passed_through(self, instance_ids: list[str], element_ids: list[str]) -> set[str]:
        wanted = {"processInstanceKey": {"$in": instance_ids}, "elementId": {"$in": element_ids}}
        return {row.process_instance_key for page in self._instances(wanted) for row in page}

    def _in_tenant(self) -> dict[str, Any]:
        return {"tenantId": self._tenant} if self._tenant else {}

    def _tenant_filter(self) -> dict[str, Any]:
        """A search without this filter covers every tenant that the user may see."""
        return {"tenantId": self._tenant or DEFAULT_TENANT}

    def _instances(self, wanted: dict[str, Any], *order: dict[str, str]) -> Iterator[list[_Instance]]:
        query = {"filter": wanted | self._tenant_filter(), "sort": [*order, _BY_KEY]}
        return self._search(_Found[_Instance], "/process-instances/search", query)

    def _search[T](self, reply: type[_Found[T]], path: str, query: dict[str, Any], **params: str) -> Iterator[list[T]]:
        """Yield pages until one is empty.

        The reply's `totalItems` is of no use, because it stops counting at 10,000.
        """
        page: dict[str, Any] = {"limit": self._page_size}
        while (found := self._http.read(reply, "POST", path, params=params, json=query | {"page": page})).items:
            yield found.items
            if found.page.end_cursor is None:
                return
            if found.page.end_cursor == page.get("after"):
                raise EngineFailed("The engine sent the same page twice.")
            page = page | {"after": found.page.end_cursor}

    def _is_busy(self, response: requests.Response) -> bool:
        return response.status_code in (500, 503) and b"RESOURCE_EXHAUSTED" in response.content


def _tag(key: str) -> str:
    """Make a tag from the key. Every release can search by tag, but tags allow few characters, so the key is hashed."""
    return "variantry:" + hashlib.sha256(key.encode()).hexdigest()


def _date(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
