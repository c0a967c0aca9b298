import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from app.bpmn.comparison import compare
from app.bpmn.drawing import draw
from app.bpmn.labels import fitted
from app.bpmn.model import KINDS
from app.bpmn.phrases import Phrases
from app.bpmn.reading import read_model
from tests.bpmn.files import chain, diagram, edge, file, flow, node, shape


def drawn(content, beside=None):
    model = read_model(content)
    return draw(model, compare(read_model(beside), model).marks_after if beside else {})


def found(picture, path):
    return etree.fromstring(picture.markup).xpath(path)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_element_is_drawn_with_its_name_at_its_own_coordinates(kind):
    element = node(kind, "it", "Check", "<text>Check</text>")

    [picture] = drawn(file(node("task", "undrawn"), element, diagrams=diagram(shape("it", 700, -300))))

    assert found(picture, "//tspan/text()") == ["Check"]
    assert found(picture, "//rect | //circle | //polygon | //polyline | //path")
    assert picture.box.holds((730, -260))
    assert picture.box.width < 150


def test_a_label_stays_text():
    name = '<b>&"</svg>'

    [picture] = drawn(chain(name))

    assert found(picture, "//tspan/text()") == [name]
    assert "<b>" not in picture.markup


def test_a_change_is_marked_by_a_sign_and_its_number():
    [picture] = drawn(chain("Check", "Call", "Pay"), beside=chain("Check", "Pay", prefix="x"))

    assert found(picture, "g[@class='is-activity added']//tspan/text()") == ["Call"]
    assert found(picture, "g[@class='tag added']//tspan/text()") == ["+1"]


def test_a_collapsed_subprocess_is_marked_if_something_inside_it_changed():
    def version(name):
        sheets = diagram(shape("sub", 0)) + diagram(shape("inner", 0), of="sub")
        return file(node("subProcess", "sub", "Check", node("task", "inner", name)), diagrams=sheets)

    pictures = drawn(version("Write"), beside=version("Call"))

    assert [found(each, "g[@class='tag changed']//tspan/text()") for each in pictures] == [["Δ"], ["Δ1"]]


def test_a_line_that_was_saved_from_centre_to_centre_ends_at_the_borders():
    sheet = diagram(shape("a", 0), shape("b", 200), edge("a-b", (50, 40), (250, 40)))

    [picture] = drawn(file(node("task", "a"), node("task", "b"), flow("a", "b"), diagrams=sheet))

    assert found(picture, "//polyline/@points") == ["100,40 200,40"]


def test_a_wide_model_gets_close_ups_and_a_huge_one_only_of_its_changes():
    names = [f"Step {n}" for n in range(100)]

    [small], [wide] = drawn(chain(*names[:5])), drawn(chain(*names[:15]))
    [huge] = drawn(chain(*names[:70], "Phone", *names[70:]), beside=chain(*names))

    assert small.parts == []
    assert (wide.parts[0].x, wide.parts[1].right) == pytest.approx((wide.box.x, wide.box.right))
    assert [part.holds(huge.badges[1]) for part in huge.parts] == [True]


def test_the_outline_says_where_each_step_leads():
    content = file(node("userTask", "a", "Check"), node("endEvent", "b", "Done"), flow("a", "b", "fine"))

    assert Phrases(read_model(content)).outline() == [
        "The user task “Check” leads to “Done” on “fine”.",
        "The end event “Done” ends its path.",
    ]


@given(st.text("aW i審\n", max_size=300))
def test_a_label_fits_its_shape_and_loses_nothing_without_saying_so(text):
    label = fitted(text, 94, 60)

    assert label.height <= 60
    assert label.width <= 94 + label.size
    assert "".join("".join(label.lines).split()) == "".join(text.split()) or label.lines[-1].endswith("…")
