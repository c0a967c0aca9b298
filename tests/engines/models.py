"""The smallest models that all three engines deploy, and a wrapper with awkward names."""

from app.engines.interface import Version
from app.engines.wrappers.diagram import write_wrapper
from app.engines.wrappers.outline import Outline

AWKWARD = 'it\'s ${1/0} \\ <"größer"> #{x}'

_TEMPLATE = """<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:camunda="http://camunda.org/schema/1.0/bpmn"
    xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="definitions" targetNamespace="urn:variantry:tests">
  <message id="never" name="never">
    <extensionElements><zeebe:subscription correlationKey="=&quot;never&quot;"/></extensionElements>
  </message>
  <process id="{definition}" name="{name}" isExecutable="true" camunda:historyTimeToLive="1">
    <startEvent id="start"/>
    <sequenceFlow id="first" sourceRef="start" targetRef="work"/>
    {work}
    <sequenceFlow id="second" sourceRef="work" targetRef="{end}"/>
    <endEvent id="{end}">{end_definition}</endEvent>
  </process>
</definitions>"""


def model(definition, *, waits=True, terminates=False, name="Prüfung"):
    return _TEMPLATE.format(
        definition=definition,
        name=name,
        work='<receiveTask id="work" messageRef="never"/>' if waits else '<manualTask id="work"/>',
        end="terminate" if terminates else "end",
        end_definition="<terminateEventDefinition/>" if terminates else "",
    ).encode()


def wrapper(kind):
    outline = Outline(
        process="24:7-Prüfung",
        tenant=None,
        definitions=["loan-old", "loan-new"],
        context=["customer", "Größe der Firma"],
        default_variant=AWKWARD,
        default_definition="loan-old",
        default_version=Version("loan-old:1:7", 1),
        default_parameters={"threshold": 1e-7},
        retention_days=30,
    )
    return write_wrapper(kind, outline)
