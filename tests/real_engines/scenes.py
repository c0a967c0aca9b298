"""An experiment on a real engine, and the engine's own account of what happened there."""

from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from tests.support.live import eventually

PATIENCE_SECONDS = 300

_VARIANT = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" targetNamespace="urn:variantry:tests"
    xmlns:camunda="http://camunda.org/schema/1.0/bpmn" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
  <error id="refused" errorCode="refused"/>
  <process id="{definition}" isExecutable="true" camunda:historyTimeToLive="1">
    <startEvent id="start"/>
    <sequenceFlow id="to_work" sourceRef="start" targetRef="work"/>
    <{work} id="work"/>
    <sequenceFlow id="to_fate" sourceRef="work" targetRef="fate"/>
    <exclusiveGateway id="fate" default="to_end"/>
    <sequenceFlow id="to_end" sourceRef="fate" targetRef="end"/>
    {branches}
    <endEvent id="end"/>
    <endEvent id="errs"><errorEventDefinition errorRef="refused"/></endEvent>
    <endEvent id="terminates"><terminateEventDefinition/></endEvent>
    <receiveTask id="hangs"/>
  </process>
</definitions>"""
_BRANCH = """<sequenceFlow id="to_{0}" sourceRef="fate" targetRef="{0}">
  <conditionExpression xsi:type="tFormalExpression">${{execution.getVariable('fate') == '{0}'}}</conditionExpression>
</sequenceFlow>"""


def variant_model(definition, *, needs_clerk):
    """A case's variable `fate` can make it end in an error, terminate or hang."""
    branches = "".join(map(_BRANCH.format, ("errs", "terminates", "hangs")))
    work = "userTask" if needs_clerk else "manualTask"
    return _VARIANT.format(definition=definition, work=work, branches=branches).encode()


class Run(NamedTuple):
    id: str
    key: str
    definition: str
    version_id: str
    started_at: datetime
    ended_at: datetime | None


class Scene:
    """The default variant waits for a clerk, and the other one ends at once."""

    def __init__(self, api, host, process):
        self.api, self.host, self.process = api, host, process
        self.slow, self.quick, self.wrapper = (f"{process}-{each}" for each in ("slow", "quick", "wrapper"))

    def create(self, default=None, **changes):
        default = {"key": "slow", "definition": self.slow} | (default or {})
        variants = [default, {"key": "quick", "definition": self.quick}]
        settings = {"engine": "main", "variants": variants, "default_variant": default["key"]} | changes
        self.experiment = self.api.create(self.process, **settings)
        for variant in variants:
            model = variant_model(variant["definition"], needs_clerk=variant is default)
            response = self.api.upload(
                "PUT", f"/experiments/{self.experiment}/bpmn?variant={quote(variant['key'])}", model
            )
            assert response.status_code == 200, response.text

    def open_case(self, key, tenant=None, **variables):
        return self.host.open_case(self.wrapper, key, variables, tenant)

    def stored(self):
        return {each["key"]: each for each in self.api.get(f"/processes/{self.process}/instances?limit=1000")["items"]}

    def runs(self, *definitions):
        """The history of both variants, or of the given definitions."""
        return [
            Run(
                row["id"],
                row["businessKey"],
                definition,
                row["processDefinitionId"],
                datetime.fromisoformat(row["startTime"]),
                row["endTime"] and datetime.fromisoformat(row["endTime"]),
            )
            for definition in definitions or (self.slow, self.quick)
            for row in self._history("process-instance", processDefinitionKey=definition)
        ]

    def variables(self, instance_id):
        rows = self._history("variable-instance", processInstanceId=instance_id)
        return {variable["name"]: variable["value"] for variable in (row.get("variable", row) for row in rows)}

    def open_wrappers(self):
        return {run.key for run in self.runs(self.wrapper) if not run.ended_at}

    def work_off(self):
        for task in self.host.user_tasks(self.slow):
            self.host.complete(task)

    def until(self, check):
        return eventually(check, PATIENCE_SECONDS, pause=0.25)

    def _history(self, kind, **query):
        if self.host.kind == "flowable":
            return self.host.call("GET", f"/history/historic-{kind}s", size=1000, **query)["data"]
        return self.host.call("GET", f"/history/{kind}", **query)
