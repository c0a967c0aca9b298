"""The example models and the wrappers, as far as they can be checked without their engines."""

from pathlib import Path

import pytest
from lxml import etree
from SpiffWorkflow.bpmn.parser import BpmnValidator

from app.engines import bpmn
from tests.engines.fakes import FAKES
from tests.engines.models import wrapper

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/*.bpmn"))
MODELS = {f"{path.parent.name}/{path.stem}": path.read_bytes() for path in EXAMPLES}
MODELS |= {f"{kind}/_24_3a_7-Pr_fc_fung-wrapper": wrapper(kind) for kind in FAKES}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_valid_bpmn_named_after_its_file_and_fully_drawn(name):
    tree, process = etree.fromstring(MODELS[name]), name.partition("/")[2]
    for call in tree.xpath("//*[contains(@calledElement, '${')]"):
        call.set("calledElement", "expression")  # Engines extend the standard here.

    BpmnValidator().validate(tree)
    assert bpmn.executable_processes(MODELS[name]) == [process]
    assert set(tree.xpath("//@bpmnElement")) == {process, *tree.xpath("/*/*[local-name()='process']/*/@id")}
