"""Runs the loan models in SpiffWorkflow. Try it with: python host.py order-17 gov"""

import json
import os
import sys
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from SpiffWorkflow.bpmn import BpmnWorkflow
from SpiffWorkflow.bpmn.script_engine import PythonScriptEngine, TaskDataEnvironment
from SpiffWorkflow.spiff.parser import SpiffBpmnParser
from SpiffWorkflow.util.task import TaskState

from variantry_client import Client, Unavailable


class VariantryScriptEngine(PythonScriptEngine):
    """Gives models the function `now()`, and sends their service tasks to Variantry."""

    def __init__(self, client, clock=lambda: datetime.now(UTC)):
        super().__init__(TaskDataEnvironment({"now": lambda: clock().isoformat()}))
        self._client = client

    def call_service(self, task, operation_name, operation_params):
        """A refusal, such as of a wrong token, is raised to whoever runs the case."""
        operation = {"variantry/route": self._route, "variantry/complete": self._complete}[operation_name]
        return json.dumps(operation(**{name: each["value"] for name, each in operation_params.items()}))

    def _route(self, started_at, **case):
        return asdict(self._client.route(**case, started_at=datetime.fromisoformat(started_at)))

    def _complete(self, process, end):
        """Returns whether Variantry heard it. If not, the model tries again later."""
        try:
            self._client.complete(process, **end | {"ended_at": datetime.fromisoformat(end["ended_at"])})
        except Unavailable:
            return False
        return True


class Loans:
    def __init__(self, script_engine):
        parser = SpiffBpmnParser()
        parser.add_bpmn_files(Path(__file__).parent.glob("*.bpmn"))
        self._spec, self._variants = parser.get_spec("loan"), parser.get_subprocess_specs("loan")
        self._script_engine = script_engine

    def open(self, key, customer):
        """Runs a new case up to its first user task."""
        case = BpmnWorkflow(self._spec, self._variants, script_engine=self._script_engine)
        case.get_next_task(state=TaskState.READY).set_data(key=key, customer=customer)
        case.do_engine_steps()
        return case


def waiting_task(case):
    return case.get_next_task(state=TaskState.READY, manual=True)


def complete(case, task):
    task.run()
    case.do_engine_steps()


if __name__ == "__main__":
    client = Client(os.environ["VARIANTRY_URL"], os.environ["VARIANTRY_TOKEN"], patience=5)
    loans = Loans(VariantryScriptEngine(client))
    case = loans.open(*sys.argv[1:])
    while task := waiting_task(case):
        print(f"{task.workflow.spec.name}: {task.task_spec.bpmn_name}")
        complete(case, task)
    print("Reported." if case.is_completed() else "Variantry did not hear how the case ended.")
