"""Small BPMN files, written as tersely as a test can bear."""

from itertools import pairwise
from xml.sax.saxutils import escape, quoteattr

_FILE = """<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:camunda="http://camunda.org/schema/1.0/bpmn"
    xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" xmlns:bpmndi="http://www.omg.org/spec/BPMN/20100524/DI"
    xmlns:dc="http://www.omg.org/spec/DD/20100524/DC" xmlns:di="http://www.omg.org/spec/DD/20100524/DI">
{outside}
<process id="{process}">
{inside}
</process>
{diagrams}
</definitions>"""


def file(*inside, outside="", diagrams="", process="loan"):
    return _FILE.format(inside="\n".join(inside), outside=outside, diagrams=diagrams, process=process).encode()


def node(kind, key, name="", inside="", attributes=""):
    return f'<{kind} id="{key}" name={quoteattr(name)} {attributes}>{inside}</{kind}>'


def flow(source, target, name="", condition=""):
    inside = f"<conditionExpression>{escape(condition)}</conditionExpression>" * bool(condition)
    return node("sequenceFlow", f"{source}-{target}", name, inside, f'sourceRef="{source}" targetRef="{target}"')


def flows(*keys):
    return "".join(flow(*ends) for ends in pairwise(keys))


def shape(key, x, y=0, width=100, height=80, attributes=""):
    bounds = f'<dc:Bounds x="{x}" y="{y}" width="{width}" height="{height}"/>'
    return f'<bpmndi:BPMNShape bpmnElement="{key}" {attributes}>{bounds}</bpmndi:BPMNShape>'


def edge(key, *points):
    waypoints = "".join(f'<di:waypoint x="{x}" y="{y}"/>' for x, y in points)
    return f'<bpmndi:BPMNEdge bpmnElement="{key}">{waypoints}</bpmndi:BPMNEdge>'


def diagram(*drawn, of="loan"):
    plane = f'<bpmndi:BPMNPlane bpmnElement="{of}">{"".join(drawn)}</bpmndi:BPMNPlane>'
    return f"<bpmndi:BPMNDiagram>{plane}</bpmndi:BPMNDiagram>"


def chain(*names, prefix="step", y=0, process="loan"):
    """User tasks in a row. Their ids are numbered, so they shift when a task is put in or taken out."""
    keys = [f"{prefix}{index}" for index in range(len(names))]
    shapes = [shape(key, 150 * index, y) for index, key in enumerate(keys)]
    edges = [
        edge(f"{a}-{b}", (150 * index + 100, y + 40), (150 * index + 150, y + 40))
        for index, (a, b) in enumerate(pairwise(keys))
    ]
    tasks = [node("userTask", key, name) for key, name in zip(keys, names, strict=True)]
    return file(*tasks, flows(*keys), diagrams=diagram(*shapes, *edges, of=process), process=process)
