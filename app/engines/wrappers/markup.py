"""Short ways to write the XML of a model."""

from dataclasses import dataclass, field

from lxml import etree

NAMESPACES = {
    "bpmn": "http://www.omg.org/spec/BPMN/20100524/MODEL",
    "bpmndi": "http://www.omg.org/spec/BPMN/20100524/DI",
    "dc": "http://www.omg.org/spec/DD/20100524/DC",
    "di": "http://www.omg.org/spec/DD/20100524/DI",
    "camunda": "http://camunda.org/schema/1.0/bpmn",
    "flowable": "http://flowable.org/bpmn",
    "zeebe": "http://camunda.org/schema/zeebe/1.0",
    "modeler": "http://camunda.org/schema/modeler/1.0",
}

type Element = etree._Element


@dataclass(frozen=True)
class Additions:
    """What one kind of engine adds to an element of the wrapper."""

    attributes: dict[str, str] = field(default_factory=dict)
    extensions: list[Element] = field(default_factory=list)
    tag: str | None = None


def element(tag: str, /, *children: Element, text: str | None = None, **attributes: object) -> Element:
    """Make an element. Its tag and attributes may have a prefix from `NAMESPACES`."""
    made = etree.Element(_qualified(tag), {_qualified(name): str(value) for name, value in attributes.items()})
    made.text = text
    made.extend(children)
    return made


def java_literal(value: str | float) -> str:
    """Write a value as an expression for Flowable or Camunda 7, so that no text of a user's is evaluated."""
    if isinstance(value, str):
        return "${'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'}"
    return f"${{{float(value)!r}}}"


def _qualified(name: str) -> str:
    prefix, _, local = name.rpartition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}" if prefix else local
