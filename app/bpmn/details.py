"""Reads how a step or flow behaves, beyond its kind and name."""

import hashlib
from collections.abc import Iterator, Mapping

from app.bpmn.document import Node, is_true, local_name, one_line, reference, tag
from app.bpmn.model import LONGEST_NAME

CONDITION, LOOP, PURPOSE = "condition", "repetition", "purpose"
# These are compared but never quoted, because they are long, and may hold a connector's credentials.
SCRIPT, SETTINGS = "script", "technical settings"

# Other namespaces hold what modelling tools note for themselves, such as colours.
_ENGINES = (
    "{http://camunda.org/schema/1.0/bpmn}",
    "{http://camunda.org/schema/zeebe/1.0}",
    "{http://operaton.org/schema/1.0/bpmn}",
    "{http://flowable.org/bpmn}",
    "{http://activiti.org/bpmn}",
    "{http://spiffworkflow.org/bpmn/schema/1.0/core}",
)
_NAMED_SETTINGS = {
    "assignee": "assignee",
    "candidateGroups": "candidate groups",
    "candidateUsers": "candidate users",
    "dueDate": "due date",
    "priority": "priority",
    "topic": "topic",
    "decisionRef": "decision",
    "assignmentDefinition.assignee": "assignee",
    "assignmentDefinition.candidateGroups": "candidate groups",
    "assignmentDefinition.candidateUsers": "candidate users",
    "taskSchedule.dueDate": "due date",
    "priorityDefinition.priority": "priority",
    "taskDefinition.type": "job type",
    "calledDecision.decisionId": "decision",
    "calledElement.processId": "called process",
}
_TEXTS = {
    "conditionExpression": CONDITION,
    "condition": CONDITION,
    "activationCondition": CONDITION,
    "timeDate": "timer",
    "timeDuration": "timer",
    "timeCycle": "timer",
    "loopCardinality": "number of repetitions",
    "loopCondition": "loop condition",
    "completionCondition": "completion condition",
    "script": SCRIPT,
}
_REFERENCES = ("message", "signal", "error", "escalation")
_PERFORMERS = {"potentialOwner": "candidates", "humanPerformer": "assignee", "performer": "performer"}


def event_definitions(node: Node) -> list[Node]:
    return [each for each in node.iterchildren(tag("*")) if each.tag.endswith("EventDefinition")]


def details_of(node: Node, by_id: Mapping[str, Node]) -> dict[str, str]:
    """Return each of the node's settings by the name that people know it by."""
    loops = node.iterchildren(tag("standardLoopCharacteristics"), tag("multiInstanceLoopCharacteristics"))
    found: dict[str, list[str]] = {}
    for part in (node, *loops, *event_definitions(node)):
        for name, value in (*_standard(part, by_id), *_engines(part)):
            if value:
                found.setdefault(name, []).append(value)
    if SETTINGS in found:
        found[SETTINGS] = [hashlib.sha256(repr(sorted(found[SETTINGS])).encode()).hexdigest()]
    return {name: ", ".join(values) for name, values in found.items()}


def _standard(part: Node, by_id: Mapping[str, Node]) -> Iterator[tuple[str, str]]:
    if part.tag == tag("standardLoopCharacteristics"):
        yield LOOP, "loop"
    if part.tag == tag("multiInstanceLoopCharacteristics"):
        yield LOOP, "sequential" if is_true(part.get("isSequential")) else "parallel"
    if is_true(part.get("isForCompensation")):
        yield PURPOSE, "compensation"
    if part.tag == tag("linkEventDefinition"):
        yield "link", one_line(part.get("name"))
    if called := one_line(part.get("calledElement")):
        # A process in the same file goes by its name, since tools make up new ids when they export.
        yield "called process", _name(by_id.get(reference(called))) or called
    for name in _REFERENCES:
        if (target := by_id.get(reference(part.get(f"{name}Ref")))) is not None:
            yield name, _name(target, f"{name}Code") or _name(target)
    for child in part.iterchildren(tag("*")):
        if name := _TEXTS.get(local_name(child), ""):
            yield name, one_line(child.text)
        elif name := _PERFORMERS.get(local_name(child), ""):
            resource = by_id.get(reference(child.findtext(tag("resourceRef"))))
            yield name, _name(resource) or one_line(child.findtext(f"{tag('resourceAssignmentExpression')}/*"))


def _engines(part: Node) -> Iterator[tuple[str, str]]:
    settings = [(key.rpartition("}")[2], value) for key, value in part.items() if key.startswith(_ENGINES)]
    for extension in part.iterfind(f"{tag('extensionElements')}/*"):
        if extension.tag.startswith(_ENGINES):
            for each in extension.iter():
                # An element's attributes stay together, so that two mappings cannot swap their values unnoticed.
                unnamed = [("", one_line(each.text))]
                for key, value in each.items():
                    if (name := f"{local_name(each)}.{key}") in _NAMED_SETTINGS:
                        settings.append((name, value))
                    elif key != "id" or local_name(each) in ("formField", "formProperty", "parameter"):
                        unnamed.append((key, one_line(value)))
                if any(value for _, value in unnamed):
                    settings.append((local_name(each), repr(sorted(unnamed))))
    for name, value in settings:
        if name in _NAMED_SETTINGS:
            yield _NAMED_SETTINGS[name], one_line(value)
        elif not name.startswith("modelerTemplate"):
            yield SETTINGS, f"{name}={value}"


def _name(node: Node | None, attribute: str = "name") -> str:
    return "" if node is None else one_line(node.get(attribute, "")[:LONGEST_NAME])
