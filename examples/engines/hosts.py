"""Builds and runs the real engines in this folder, and does there what customers and clerks would."""

import os
import re
import shutil
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests

JAVA_RELEASE = 25
# A small heap and the quick compiler alone suit an engine that lives for minutes.
JVM_OPTIONS = ("-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1")
START_SECONDS = 600
USER = ("demo", "demo")


class Host(ABC):
    kind: str
    path: str

    def __init__(self, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}{self.path}"

    def settings(self, **changes: object) -> dict[str, object]:
        """Return this engine's entry in VARIANTRY_ENGINES."""
        return {"kind": self.kind, "url": self.url, "username": USER[0], "password": USER[1], **changes}

    def call(self, method: str, path: str, body: object = None, **query: str | int) -> Any:
        response = requests.request(method, self.url + path, json=body, params=query, auth=USER, timeout=120)
        if not response.ok:
            raise RuntimeError(f"{method} {path} was answered {response.status_code}: {response.text}")
        return response.json() if response.content else None

    @abstractmethod
    def open_case(self, definition: str, key: str | None, variables: dict[str, Any], tenant: str | None = None) -> str:
        """Start an instance of the definition's newest version, and return its id."""

    @abstractmethod
    def user_tasks(self, definition: str) -> list[str]:
        """Return the ids of the open user tasks."""

    @abstractmethod
    def complete(self, task_id: str) -> None: ...

    @abstractmethod
    def cancel(self, instance_id: str) -> None: ...


class Camunda7Host(Host):
    kind, path = "camunda7", "/engine-rest"

    def open_case(self, definition: str, key: str | None, variables: dict[str, Any], tenant: str | None = None) -> str:
        body = {"businessKey": key, "variables": {name: {"value": value} for name, value in variables.items()}}
        within = f"/tenant-id/{tenant}" if tenant else ""
        return str(self.call("POST", f"/process-definition/key/{definition}{within}/start", body)["id"])

    def user_tasks(self, definition: str) -> list[str]:
        tasks = self.call("GET", "/task", processDefinitionKey=definition)
        return [task["id"] for task in tasks]

    def complete(self, task_id: str) -> None:
        self.call("POST", f"/task/{task_id}/complete", {})

    def cancel(self, instance_id: str) -> None:
        self.call("DELETE", f"/process-instance/{instance_id}")


class FlowableHost(Host):
    kind, path = "flowable", "/process-api"

    def open_case(self, definition: str, key: str | None, variables: dict[str, Any], tenant: str | None = None) -> str:
        listed = [{"name": name, "value": value} for name, value in variables.items()]
        body = {"processDefinitionKey": definition, "businessKey": key, "variables": listed, "tenantId": tenant}
        return str(self.call("POST", "/runtime/process-instances", body)["id"])

    def user_tasks(self, definition: str) -> list[str]:
        tasks = self.call("GET", "/runtime/tasks", processDefinitionKey=definition, size=10_000)["data"]
        return [task["id"] for task in tasks]

    def complete(self, task_id: str) -> None:
        self.call("POST", f"/runtime/tasks/{task_id}", {"action": "complete"})

    def cancel(self, instance_id: str) -> None:
        self.call("DELETE", f"/runtime/process-instances/{instance_id}")


HOSTS: dict[str, type[Host]] = {"operaton": Camunda7Host, "camunda7": Camunda7Host, "flowable": FlowableHost}


def missing_tools() -> str | None:
    """Return why the engines cannot run on this machine, if that is so."""
    needs = f"The engines need Java {JAVA_RELEASE} and Maven"
    if absent := [tool for tool in ("java", "javac", "mvn") if not shutil.which(tool)]:
        return f"{needs}, but `{absent[0]}` is not installed"
    answer = subprocess.run(["java", "--version"], capture_output=True, text=True, check=False).stdout
    release = re.search(r"\d+", answer)
    return None if release and int(release[0]) >= JAVA_RELEASE else f"{needs}, but `java` is not that release"


@contextmanager
def running_host(name: str, port: int, log: Path) -> Iterator[Host]:
    """Build the engine and run it on loopback. Its database is in memory, so every run starts empty."""
    folder, host = Path(__file__).parent / name, HOSTS[name](port)
    build = ["mvn", "--batch-mode", "--quiet", "package"]
    subprocess.run(build, cwd=folder, env={"MAVEN_OPTS": " ".join(JVM_OPTIONS), **os.environ}, check=True)
    command = ["java", *JVM_OPTIONS, "-jar", str(folder / "target" / "host.jar"), f"--server.port={port}"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while "Started Host" not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{name} did not start:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield host
        finally:
            process.kill()
