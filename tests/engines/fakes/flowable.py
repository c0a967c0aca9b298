"""Flowable 7.1's traps: pages of ten, ties in any order, no milliseconds in, no state or definition key out."""

import random
import re
from datetime import datetime, timedelta, timezone

from tests.engines.fakes.server import FakeEngine, Refusal, among, equal, not_before

ZONE = timezone(timedelta(hours=-5))
TYPES = {
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "long": (int,),
    "double": (float,),
    "json": (dict, list),
}
SORT_KEYS = {"endTime": lambda case: case.ended_at, "processInstanceId": lambda case: case.id}


def parse_date(text):
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", text):
        raise Refusal(400, f"Failed to parse date {text}")
    return datetime.fromisoformat(text)


def date_text(moment):
    return moment and moment.astimezone(ZONE).isoformat(timespec="milliseconds")


FILTERS = {
    "processDefinitionKey": equal(lambda case: case.version.definition),
    "processDefinitionKeyIn": among(lambda case: case.version.definition),
    "processBusinessKey": equal(lambda case: case.key),
    "processInstanceIds": among(lambda case: case.id),
    "tenantId": equal(lambda case: case.version.tenant),
    "withoutTenantId": lambda flag: lambda case: not flag or case.version.tenant is None,
    "finished": equal(lambda case: case.ended_at is not None),
    "finishedAfter": not_before(lambda case: case.ended_at, parse_date),
    "startedAfter": not_before(lambda case: case.started_at, parse_date),
    "variables": lambda wanted: lambda case: all(variable["name"] in case.variables for variable in wanted),
}


class FakeFlowable(FakeEngine):
    kind, base, release = "flowable", "/flowable-rest/service", "7.1.0"
    routes = (
        ("GET", "/management/engine", "check"),
        ("POST", "/repository/deployments", "deploy"),
        ("GET", "/repository/process-definitions", "definitions"),
        ("POST", "/runtime/process-instances", "start"),
        ("DELETE", "/runtime/process-instances/([^/]+)", "cancel"),
        ("POST", "/query/historic-process-instances", "search"),
        ("GET", "/repository/process-definitions/([^/]+)/resourcedata", "model"),
        ("POST", "/query/process-instances", "running"),
    )
    ignored_filters = ()

    def problem(self, status, text):
        return {"message": "Bad request", "exception": text}

    def check(self, request):
        return 200, {"name": "default", "version": self.release}

    def deploy(self, request):
        file = next(request.files.values())
        if not file.filename.endswith((".bpmn", ".bpmn20.xml")):
            raise Refusal(400, "File must be of type .bpmn20.xml, .bpmn, .bar or .zip")
        try:
            versions = self.install(file.read(), request.form.get("tenantId"))
        except Refusal as refusal:
            raise Refusal(500, refusal.text) from refusal
        return 201, {"id": versions[0].deployment, "name": request.args.get("deploymentName")}

    def definitions(self, request):
        query = request.args
        rows = [
            {"id": version.id, "key": version.definition, "version": version.number, "tenantId": version.tenant or ""}
            for version in self.versions
            if version.definition == query["key"]
            and version.deployment == query.get("deploymentId", version.deployment)
            and (query.get("latest") != "true" or self.is_latest(version))
        ]
        return self._found(rows, query.get("start", 0, type=int), query.get("size", 10, type=int), dict)

    def model(self, request, version_id):
        return 200, self.version(version_id).model

    def running(self, request):
        definition = request.json["processDefinitionKey"]
        cases = [case for case in self.cases.values() if case.version.definition == definition and not case.ended_at]
        return self._found(cases, 0, request.json["size"], lambda case: self._instance(case, True))

    def start(self, request):
        body = request.json
        if "tenantId" in body:
            raise Refusal(400, "TenantId can only be used with either processDefinitionKey or message.")
        for variable in body.get("variables", []):
            if type(variable["value"]) not in TYPES.get(variable.get("type"), (type(None),)):
                raise Refusal(400, f"Variable '{variable['name']}' has an unsupported type")
        variables = {variable["name"]: variable["value"] for variable in body.get("variables", [])}
        case = self.begin(
            self.version(body["processDefinitionId"], missing_status=400), body.get("businessKey"), variables
        )
        return 201, {"id": case.id, "processDefinitionId": case.version.id, "businessKey": case.key}

    def search(self, request):
        query = {name: value for name, value in request.json.items() if name not in self.ignored_filters}
        start, size, sort = query.pop("start", 0), query.pop("size", 10), query.pop("sort", "processInstanceId")
        descending, with_variables = query.pop("order", "asc") == "desc", query.pop("includeProcessVariables", False)
        cases = self.matching(query, FILTERS)
        if self.calls["search"] % 2:
            random.Random(self.calls["search"]).shuffle(cases)
        cases.sort(key=SORT_KEYS[sort], reverse=descending)
        return self._found(cases, start, size, lambda case: self._instance(case, with_variables))

    def _found(self, rows, start, size, shown):
        data = [shown(row) for row in self.window(rows, start, size)]
        return 200, {"data": data, "total": len(rows), "start": start, "size": len(data), "order": "asc"}

    def _instance(self, case, with_variables):
        terminated = case.end_event == "terminate" and f"terminate end event ({case.end_event})"
        return {
            "id": case.id,
            "businessKey": case.key,
            "processDefinitionId": case.version.id,
            "startTime": date_text(case.started_at),
            "endTime": date_text(case.ended_at),
            "endActivityId": case.end_event,
            "deleteReason": "process instance deleted" if case.cancelled else terminated or None,
            "variables": [{"name": name, "value": value} for name, value in case.variables.items() if with_variables],
            "tenantId": case.version.tenant or "",
        }
