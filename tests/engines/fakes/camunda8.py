"""Camunda 8's traps: swapped names, keys as strings, cursors, a capped total, late rows, no business id in 8.8."""

import base64
import json
from datetime import UTC, datetime
from operator import itemgetter

from tests.engines.fakes.server import FakeEngine, Refusal, among, equal, not_before

DEFAULT_TENANT = "<default>"
SORT_KEYS = {"endDate": lambda case: date_text(case.ended_at), "processInstanceKey": lambda case: case.id}


def parse_date(text):
    if not text.endswith(("Z", "+00:00")):
        raise Refusal(400, f"The provided date '{text}' cannot be parsed as RFC 3339")
    return datetime.fromisoformat(text)


def date_text(moment):
    return moment and moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def state(case):
    return "TERMINATED" if case.cancelled else "COMPLETED" if case.ended_at else "ACTIVE"


def advanced(attribute):
    def test(wanted):
        match wanted:
            case {"$in": values}:
                return among(attribute)(values)
            case {"$gte": date}:
                return not_before(attribute, parse_date)(date)
            case {"$exists": exists}:
                return lambda case: (attribute(case) is not None) == exists
        return equal(attribute)(wanted)

    return test


FILTERS = {
    "processDefinitionId": advanced(lambda case: case.version.definition),
    "processInstanceKey": advanced(lambda case: case.id),
    "elementId": advanced(lambda case: case.end_event),
    "tenantId": advanced(lambda case: case.version.tenant or DEFAULT_TENANT),
    "state": advanced(state),
    "startDate": advanced(lambda case: case.started_at),
    "endDate": advanced(lambda case: case.ended_at),
    "tags": lambda tags: lambda case: set(tags) <= set(case.tags),
}


class FakeCamunda8(FakeEngine):
    kind, base, release = "camunda8", "/v2", "8.9.3"
    routes = (
        ("GET", "/topology", "check"),
        ("POST", "/deployments", "deploy"),
        ("POST", "/process-definitions/search", "definitions"),
        ("GET", r"/process-definitions/(\d+)/xml", "model"),
        ("POST", "/process-instances", "start"),
        ("POST", r"/process-instances/(\d+)/cancellation", "cancel"),
        ("POST", "/process-instances/search", "search"),
        ("POST", "/variables/search", "variables"),
    )

    def version_id(self, definition, number):
        return self.new_id()

    def problem(self, status, text):
        return {"type": "about:blank", "title": text, "status": status, "detail": text, "instance": self.base}

    def check(self, request):
        sizes = {"clusterSize": 1, "partitionsCount": 1, "replicationFactor": 1}
        return 200, {
            "brokers": [],
            "clusterId": None,
            "gatewayVersion": self.release,
            "lastCompletedChangeId": "0",
        } | sizes

    def deploy(self, request):
        others = dict.fromkeys(("decisionDefinition", "decisionRequirements", "form", "resource"))
        deployments = [
            {"processDefinition": self._names(version) | {"resourceName": file.filename}} | others
            for file in request.files.getlist("resources")
            for version in self.install(file.read(), request.form.get("tenantId"))
        ]
        return 200, {"deploymentKey": self.new_id(), "tenantId": DEFAULT_TENANT, "deployments": deployments}

    def definitions(self, request):
        wanted = request.json["filter"]
        versions = [
            version
            for version in self.versions
            if version.definition == wanted["processDefinitionId"]
            and wanted.get("tenantId") in (None, version.tenant or DEFAULT_TENANT)
            and (not wanted.get("isLatestVersion") or self.is_latest(version))
        ]
        return self._found(request, versions, lambda version: [version.id], self._definition)

    def model(self, request, version_id):
        return 200, self.version(version_id).model

    def start(self, request):
        body = request.json
        if "businessId" in body and self.release.startswith("8.8"):
            raise Refusal(400, "Request property [businessId] cannot be parsed")
        version = self.version(body["processDefinitionKey"])
        if version.tenant != body.get("tenantId"):
            raise Refusal(404, "No such process in this tenant")
        case = self.begin(version, body.get("businessId"), body.get("variables", {}), body.get("tags", ()))
        return 200, self._names(version) | {
            "processInstanceKey": case.id,
            "variables": {},
            "tags": case.tags,
            "businessId": case.key,
        }

    def search(self, request):
        keys = [SORT_KEYS[order["field"]] for order in request.json.get("sort", [])]
        cases = self.matching(request.json.get("filter", {}), FILTERS)
        return self._found(request, cases, lambda case: [key(case) for key in keys], self._instance)

    def variables(self, request):
        wanted = request.json["filter"]
        rows = [
            {
                "name": name,
                "value": json.dumps(value),
                "isTruncated": False,
                "tenantId": DEFAULT_TENANT,
                "variableKey": f"{case_id}{index}",
                "scopeKey": case_id,
                "processInstanceKey": case_id,
                "rootProcessInstanceKey": case_id,
            }
            for case_id in wanted["processInstanceKey"]["$in"]
            for index, (name, value) in enumerate(self.cases[case_id].variables.items())
            if name in wanted["name"]["$in"]
        ]
        return self._found(request, rows, lambda row: [row["variableKey"]], dict)

    def _found(self, request, rows, position, shown):
        page = request.json.get("page", {})
        total = len(rows)
        placed = [(position(row), row) for row in rows]
        if any(None in place for place, _ in placed):
            raise Refusal(500, "Cannot page over a null sort value")
        if "after" in page:
            after = json.loads(base64.b64decode(page["after"]))
            placed = [(place, row) for place, row in placed if place > after]
        placed = self.window(sorted(placed, key=itemgetter(0)), 0, page.get("limit", 100))
        first, last = (
            base64.b64encode(json.dumps(placed[end][0]).encode()).decode() if placed else None for end in (0, -1)
        )
        return 200, {
            "items": [shown(row) for _, row in placed],
            "page": {
                "totalItems": min(total, 10_000),
                "hasMoreTotalItems": total > 10_000,
                "startCursor": first,
                "endCursor": last,
            },
        }

    def _names(self, version):
        return {
            "processDefinitionId": version.definition,
            "processDefinitionKey": version.id,
            "processDefinitionVersion": version.number,
            "tenantId": version.tenant or DEFAULT_TENANT,
        }

    def _definition(self, version):
        names = self._names(version)
        names["version"] = names.pop("processDefinitionVersion")
        return names | {
            "name": None,
            "resourceName": "a.bpmn",
            "versionTag": None,
            "hasStartForm": False,
            "state": "ACTIVE",
        }

    def _instance(self, case):
        return self._names(case.version) | {
            "processInstanceKey": case.id,
            "processDefinitionName": None,
            "processDefinitionVersionTag": None,
            "startDate": date_text(case.started_at),
            "endDate": date_text(case.ended_at),
            "state": state(case),
            "hasIncident": False,
            "parentProcessInstanceKey": None,
            "parentElementInstanceKey": None,
            "rootProcessInstanceKey": case.id,
            "tags": case.tags,
            "businessId": case.key,
        }
