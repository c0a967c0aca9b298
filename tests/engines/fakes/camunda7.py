"""Camunda 7's traps: its own date format, typed variables, a result limit, a required time to live, ignored filters."""

import json
import re
from datetime import datetime, timedelta, timezone

from tests.engines.fakes.server import FakeEngine, Refusal, among, equal, not_before

ZONE = timezone(timedelta(hours=2))
TYPES = {"String": str, "Boolean": bool, "Integer": int, "Long": int, "Double": float, "Null": type(None), "Json": str}
SORT_KEYS = {"endTime": lambda case: case.ended_at, "instanceId": lambda case: case.id}


def parse_date(text):
    match = re.fullmatch(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.(\d+)([+-]\d{4})", text)
    if not match:
        raise Refusal(400, f'Cannot convert value "{text}" to java type java.util.Date')
    return datetime.fromisoformat(match[1] + match[3]) + timedelta(milliseconds=int(match[2]))


def date_text(moment):
    return moment and moment.astimezone(ZONE).isoformat(timespec="milliseconds").replace("+02:00", "+0200")


FILTERS = {
    "processDefinitionKey": equal(lambda case: case.version.definition),
    "processDefinitionKeyIn": among(lambda case: case.version.definition),
    "processInstanceBusinessKey": equal(lambda case: case.key),
    "processInstanceIds": among(lambda case: case.id),
    "superProcessInstanceId": equal(lambda case: case.caller),
    "executedActivityIdIn": among(lambda case: case.end_event),
    "tenantIdIn": among(lambda case: case.version.tenant),
    "withoutTenantId": lambda flag: lambda case: not flag or case.version.tenant is None,
    "finished": lambda flag: lambda case: not flag or case.ended_at,
    "unfinished": lambda flag: lambda case: not flag or not case.ended_at,
    "finishedAfter": not_before(lambda case: case.ended_at, parse_date),
    "startedAfter": not_before(lambda case: case.started_at, parse_date),
}


class FakeCamunda7(FakeEngine):
    kind, base, release = "camunda7", "/engine-rest", "7.24.0"
    routes = (
        ("GET", "/version", "check"),
        ("POST", "/deployment/create", "deploy"),
        ("GET", "/process-definition", "definitions"),
        ("GET", "/process-definition/([^/]+)/xml", "model"),
        ("POST", "/process-definition/([^/]+)/start", "start"),
        ("DELETE", "/process-instance/([^/]+)", "cancel"),
        ("POST", "/history/process-instance", "search"),
        ("POST", "/history/variable-instance", "variables"),
        ("GET", "/process-definition/([^/]+)", "retention"),
        ("POST", "/process-instance", "running"),
        ("POST", "/variable-instance", "live_variables"),
        ("POST", "/external-task/fetchAndLock", "fetch"),
        ("POST", "/external-task/([^/]+)/(?:complete|failure)", "answer_task"),
    )
    result_limit = None
    records_variables = True
    ignored_filters = ()

    def __init__(self):
        super().__init__()
        self.tasks, self.answers = {}, {}

    def offer(self, topic, element, key, **variables):
        """Leaves an external task as a wrapper would. Its id is also that of the wrapper's instance."""
        task_id = self.new_id()
        self.tasks[task_id] = {
            "id": task_id,
            "topicName": topic,
            "activityId": element,
            "processInstanceId": task_id,
            "businessKey": key,
            "variables": {name: {"value": value} for name, value in variables.items()},
        }
        return task_id

    def fetch(self, request):
        topics = [topic["topicName"] for topic in request.json["topics"]]
        return 200, [task for task in self.tasks.values() if task["topicName"] in topics]

    def answer_task(self, request, task_id):
        self.answers[task_id] = request.json
        if request.path.endswith("complete"):
            del self.tasks[task_id]
        return 204, b""

    def retention(self, request, version_id):
        days = re.search(rb'historyTimeToLive="(\d+)"', self.version(version_id).model)[1]
        return 200, {"historyTimeToLive": int(days)}

    def running(self, request):
        theirs = (
            case for case in self.cases.values() if case.version.definition == request.json["processDefinitionKey"]
        )
        return 200, [{"id": case.id} for case in theirs if not case.ended_at]

    def live_variables(self, request):
        return 200, [{"id": name} for name in self.cases[request.json["processInstanceIdIn"][0]].variables]

    def problem(self, status, text):
        return {"type": "RestException", "message": text, "code": 1 if "concurrently" in text else 0}

    def check(self, request):
        return 200, {"version": self.release}

    def deploy(self, request):
        deployed = []
        for file in request.files.values():
            model = file.read()
            if file.filename.endswith((".bpmn", ".bpmn20.xml")):
                if b"historyTimeToLive" not in model:
                    raise Refusal(400, "ENGINE-12018 History Time To Live (TTL) cannot be null.")
                deployed += self.install(model, request.form.get("tenant-id"))
        definitions = {version.id: self._definition(version) for version in deployed}
        return 200, {"id": self.new_id(), "deployedProcessDefinitions": definitions or None}

    def definitions(self, request):
        return 200, [
            self._definition(version)
            for version in self.versions
            if (version.definition, version.tenant) == (request.args["key"], request.args.get("tenantIdIn"))
            and (request.args.get("latestVersion") != "true" or self.is_latest(version))
        ]

    def model(self, request, version_id):
        return 200, {"id": version_id, "bpmn20Xml": self.version(version_id).model.decode()}

    def start(self, request, version_id):
        variables = {name: self._value(name, typed) for name, typed in request.json.get("variables", {}).items()}
        case = self.begin(self.version(version_id), request.json.get("businessKey"), variables)
        return 200, {"id": case.id, "definitionId": version_id, "businessKey": case.key, "ended": bool(case.ended_at)}

    def search(self, request):
        query = {name: value for name, value in request.json.items() if name not in self.ignored_filters}
        sorting = query.pop("sorting", [])
        cases = self.matching(query, FILTERS)
        for order in reversed(sorting):
            cases.sort(key=SORT_KEYS[order["sortBy"]], reverse=order["sortOrder"] == "desc")
        return 200, [self._instance(case) for case in self._paged(request, cases)]

    def variables(self, request):
        rows = [
            {"id": name, "name": name, "type": "String", "value": value, "processInstanceId": case_id}
            for case_id in request.json["processInstanceIdIn"]
            for name, value in self.cases[case_id].variables.items()
            if self.records_variables and name in request.json.get("variableNameIn", [name])
        ]
        return 200, self._paged(request, rows)

    def _paged(self, request, rows):
        size = request.args.get("maxResults", 2**31 - 1, type=int)
        if self.result_limit and size > self.result_limit:
            raise Refusal(400, f"Max results limit of {self.result_limit} exceeded!")
        return self.window(rows, request.args.get("firstResult", 0, type=int), size)

    def _value(self, name, typed):
        if not isinstance(typed, dict) or type(typed["value"]) is not TYPES.get(typed["type"]):
            raise Refusal(400, f"Cannot convert variable {name}")
        if typed["type"] == "Integer" and not -(2**31) <= typed["value"] < 2**31:
            raise Refusal(400, f"Cannot convert variable {name} to an Integer")
        return json.loads(typed["value"]) if typed["type"] == "Json" else typed["value"]

    def _definition(self, version):
        return {"id": version.id, "key": version.definition, "version": version.number, "tenantId": version.tenant}

    def _instance(self, case):
        return {
            "id": case.id,
            "businessKey": case.key,
            "processDefinitionId": case.version.id,
            "processDefinitionKey": case.version.definition,
            "processDefinitionVersion": case.version.number,
            "startTime": date_text(case.started_at),
            "endTime": date_text(case.ended_at),
            "state": "EXTERNALLY_TERMINATED" if case.cancelled else "COMPLETED" if case.ended_at else "ACTIVE",
            "deleteReason": None,
            "tenantId": case.version.tenant,
        }
