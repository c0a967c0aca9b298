import re

import pytest

from app.bpmn.model import Box
from app.bpmn.reading import read_model
from app.errors import InvalidInput, TooLarge
from tests.bpmn.files import chain, diagram, file, flow, node, shape

PLAIN = chain("Prüfung", "Zahlung")
TEXT = PLAIN.decode()
SAVED = {
    "byte order mark": TEXT.encode("utf-8-sig"),
    "utf-16": TEXT.replace("UTF-8", "UTF-16").encode("utf-16"),
    "utf-16 from an editor that keeps the declaration": TEXT.encode("utf-16"),
    "latin-1": TEXT.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "windows line ends": PLAIN.replace(b"\n", b"\r\n"),
    "blank first line": b"\n" + PLAIN,
    "prefix": re.sub(r"<(/?)(\w+[ >/])", r"<\1semantic:\2", TEXT).replace("xmlns=", "xmlns:semantic=").encode(),
    "qualified references": PLAIN.replace(b'bpmnElement="', b'bpmnElement="tns:'),
    "comments": PLAIN.replace(b"</userTask>", b"<!-- later --></userTask>"),
}
BOMB = b'<!DOCTYPE d [<!ENTITY e0 "laugh">%s]><d a="&e9;">&e9;</d>' % b"".join(
    b'<!ENTITY e%d "%s">' % (level + 1, b"&e%d;" % level * 10) for level in range(9)
)
REFUSED = {
    "empty": (b" \n", "is empty"),
    "zip": (b"PK\x03\x04\x14\x00", "as BPMN 2.0 XML"),
    "cut off": (PLAIN[:-30], "line"),
    "another notation": (b'<Package xmlns="http://www.wfmc.org/2009/XPDL2.2"/>', "XPDL2.2"),
    "entities": (BOMB, "not a BPMN file"),
    "doctype": (PLAIN.replace(b"<definitions", b"<!DOCTYPE definitions><definitions"), "DOCTYPE"),
    "deep": (file("<subProcess>" * 5000 + "</subProcess>" * 5000), "depth"),
    "no steps": (file(), "no process with any steps"),
    "one id twice": (file(node("task", "a"), node("task", "a")), "both use the id “a”"),
    "not a number": (PLAIN.replace(b'x="150"', b'x="NaN"'), "x=“NaN”"),
    "decimal comma": (PLAIN.replace(b'x="150"', b'x="150,5"'), "x=“150,5”"),
}


def shared_timer(duration):
    definition = f'<timerEventDefinition id="soon"><timeDuration>{duration}</timeDuration></timerEventDefinition>'
    return file(node("startEvent", "a", inside="<eventDefinitionRef>soon</eventDefinitionRef>"), outside=definition)


@pytest.mark.parametrize("way", SAVED)
def test_the_way_that_a_file_was_saved_makes_no_difference(way):
    assert SAVED[way] != PLAIN
    assert read_model(SAVED[way]) == read_model(PLAIN)
    assert [step.name for step in read_model(SAVED[way]).steps] == ["Prüfung", "Zahlung"]


@pytest.mark.parametrize("fault", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(fault):
    content, cause = REFUSED[fault]
    with pytest.raises(InvalidInput, match=cause):
        read_model(content)


def test_an_entity_cannot_read_another_file(tmp_path):
    (tmp_path / "private").write_text("<broken")  # Reading it would give a syntax error instead.
    doctype = f'<!DOCTYPE definitions [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><definitions'
    with pytest.raises(InvalidInput, match="DOCTYPE"):
        read_model(file(node("task", "a", inside="&e;")).replace(b"<definitions", doctype.encode()))


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (lambda: PLAIN + b" " * 2**22, "4 MB"),
        (lambda: file("<x/>" * 100_000), "100,000 XML elements"),
        (lambda: file(*(node("task", f"t{n}") for n in range(4001))), "4,000 steps"),
        (lambda: file(*(node("lane", f"l{n}") for n in range(201))), "200 pools and lanes"),
        (lambda: file(node("task", "a", "x" * 10_001)), "10,000 characters"),
        (lambda: shared_timer("x" * 2**20), "shared definitions"),
        (lambda: file(node("task", "a"), diagrams=diagram(shape("a", 0)) * 101), "100 diagrams"),
    ],
)
def test_a_file_past_a_limit_is_refused(content, limit):
    with pytest.raises(TooLarge, match=limit):
        read_model(content())


def test_an_event_may_refer_to_a_shared_definition():
    [step] = read_model(shared_timer("P1D")).steps

    assert (step.noun, step.details) == ("timer start event", {"timer": "P1D"})


def test_a_file_without_coordinates_has_steps_but_no_sheet():
    model = read_model(file(node("task", "a"), node("task", "b"), flow("a", "b")))

    assert (len(model.steps), len(model.paths), model.sheets) == (2, 1, [])


def test_a_collapsed_subprocess_shows_its_steps_only_on_its_own_sheet():
    own = diagram(shape("inner", 7), of="sub")
    main = diagram(shape("sub", 0, attributes='isExpanded="false"'), shape("inner", 10, 10, 20, 20))

    sheets = read_model(file(node("subProcess", "sub", "Check", node("task", "inner")), diagrams=own + main)).sheets

    assert [(sheet.title, list(sheet.shapes)) for sheet in sheets] == [("", ["sub"]), ("Check", ["inner"])]
    assert sheets[1].shapes["inner"].box == Box(7, 0, 100, 80)


def test_a_subprocess_with_steps_drawn_inside_is_open_even_if_the_file_does_not_say_so():
    drawn = diagram(shape("sub", 0), shape("inner", 10, 10, 20, 20))

    [sheet] = read_model(file(node("subProcess", "sub", inside=node("task", "inner")), diagrams=drawn)).sheets

    assert sheet.shapes["sub"].is_expanded
    assert "inner" in sheet.shapes


def test_a_task_belongs_to_the_lane_that_lists_it_or_else_to_the_one_it_is_drawn_in():
    lanes = node("lane", "clerk", inside="<flowNodeRef>a</flowNodeRef>") + node("lane", "manager")
    drawn = diagram(shape("manager", 0, 0, 500, 200), shape("a", 50), shape("b", 200))

    model = read_model(file(f"<laneSet>{lanes}</laneSet>", node("task", "a"), node("task", "b"), diagrams=drawn))

    assert [step.lane for step in model.steps] == ["clerk", "manager"]


def test_another_variants_process_and_an_unused_pool_are_left_out():
    pools = "".join(
        node("participant", f"of-{key}", key, "", f'processRef="{key}"') for key in ("loan", "fast", "main")
    )
    others = f'<process id="fast">{node("task", "b")}</process><process id="main"/>'
    content = file(node("task", "a"), outside=f"<collaboration>{pools}</collaboration>{others}")

    assert list(read_model(content, "loan", {"loan", "fast"}).elements) == ["of-loan", "a"]
    assert list(read_model(content, "other", {"loan", "fast"}).elements) == ["of-loan", "of-fast", "b", "a"]
