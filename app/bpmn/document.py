"""Parses a BPMN file that anyone may have written."""

from typing import Any

from lxml import etree

from app.errors import InvalidInput

type Node = Any  # lxml ships no types.

BPMN = "http://www.omg.org/spec/BPMN/20100524/MODEL"
MAX_BYTES = 4 * 2**20  # Camunda 8 deploys no more than this either.
_EXPORT = "Export the model from your modelling tool as BPMN 2.0 XML."


def parse_document(file: bytes) -> Node:
    """Return the file's `definitions` element."""
    if not file.strip():
        raise InvalidInput("This is not a BPMN file: it is empty.", "file")
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(file.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InvalidInput(f"This is not a BPMN file: {error.msg}. {_EXPORT}", "file") from error
    if root.getroottree().docinfo.doctype:
        raise InvalidInput("A BPMN file has no DOCTYPE. Remove it.", "file")
    if root.tag != tag("definitions"):
        raise InvalidInput(f"This is not a BPMN 2.0 file: it begins with {root.tag[:100]}. {_EXPORT}", "file")
    return root


def tag(name: str) -> str:
    return f"{{{BPMN}}}{name}"


def local_name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def reference(text: str | None) -> str:
    """Return the id that a reference names. Some tools put a namespace's prefix before it."""
    return (text or "").strip().rpartition(":")[2]


def is_true(text: str | None) -> bool:
    return (text or "").strip() in ("true", "1")


def one_line(text: str | None) -> str:
    return " ".join((text or "").split())
