import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.bpmn.comparison import Mark, compare
from app.bpmn.reading import read_model
from tests.bpmn.files import chain, file, flow, flows, node


def told(old, new):
    return [change.text for change in compare(read_model(old), read_model(new)).changes]


def decision(prefix="", condition="amount > 5000", large="review", default=""):
    start, split, review, pay, join, end = (prefix + key for key in ("start", "split", "review", "pay", "join", "end"))
    return file(
        node("startEvent", start),
        node("exclusiveGateway", split, "Large?", attributes=default),
        node("userTask", review, "Review"),
        node("serviceTask", pay, "Pay"),
        node("exclusiveGateway", join),
        node("endEvent", end),
        flow(split, prefix + large, "yes", condition),
        flows(start, split, join, pay, end),
        flows(review, join),
    )


def test_steps_that_only_moved_or_got_new_ids_or_line_breaks_are_no_change():
    assert told(chain("Check papers", "Pay"), chain("Check\npapers ", "pay", prefix="sid-", y=300)) == []
    assert told(decision(), decision("other-")) == []


def test_an_inserted_step_is_one_change_although_the_ids_after_it_shift():
    old, new = chain("Check", "Approve", "Pay"), chain("Check", "Call", "Approve", "Pay")

    assert told(old, new) == ["Added the user task “Call”, after “Check” and before “Approve”."]
    assert told(new, old) == ["Removed the user task “Call”, after “Check” and before “Approve”."]
    assert compare(read_model(old), read_model(new)).marks_after == {
        "step1": Mark("added", 1),
        "step1-step2": Mark("added"),
    }


def test_a_new_name_is_a_change_if_the_id_stays_or_the_name_is_similar():
    old = chain("Check", "Approve the loan", "Pay")

    assert told(old, chain("Check", "Sign", "Pay")) == [
        "Changed the user task “Approve the loan”: it is now called “Sign”."
    ]
    assert told(old, chain("Check", "Approve loan", "Pay", prefix="x")) == [
        "Changed the user task “Approve the loan”: it is now called “Approve loan”."
    ]
    assert [text.split()[0] for text in told(old, chain("Check", "Sign", "Pay", prefix="x"))] == ["Added", "Removed"]


def test_an_event_that_was_only_given_a_name_is_known_by_its_place():
    def version(prefix, name):
        lane = node("lane", f"{prefix}lane", inside=f"<flowNodeRef>{prefix}end</flowNodeRef>")
        end = node("endEvent", f"{prefix}end", name)
        return file(f"<laneSet>{lane}</laneSet>", node("task", prefix, "Pay"), end, flow(prefix, f"{prefix}end"))

    assert told(version("a", ""), version("b", "Paid")) == [
        "Changed the end event after “Pay”: it is now called “Paid”."
    ]


def test_steps_in_another_order_are_told_by_their_flows():
    changes = told(chain("Open", "Check", "Call", "Pay"), chain("Open", "Call", "Check", "Pay"))

    assert sorted(changes) == [
        "Changed the flow from “Call” to “Pay”: it now leads to “Check”.",
        "Changed the flow from “Check” to “Call”: it now leads to “Pay”.",
        "Changed the flow from “Open” to “Check”: it now leads to “Call”.",
    ]


def test_a_changed_condition_target_or_default_is_told():
    path = "Changed the flow “yes” from “Large?” to “Review”"

    assert told(decision(), decision("x", condition="amount > 9000")) == [
        f"{path}: its condition changed from “amount > 5000” to “amount > 9000”."
    ]
    assert told(decision(), decision("x", large="pay")) == [f"{path}: it now leads to “Pay”."]
    [default] = told(decision(), decision(default='default="split-join"'))
    assert default.endswith("it is now taken by default.")


def test_a_long_condition_is_quoted_where_it_differs():
    [text] = told(*(decision(condition="a and " * 200 + f"b > {limit}" + " and c" * 200) for limit in (5, 9)))

    assert "b > 5" in text
    assert "b > 9" in text
    assert len(text) < 600


def test_a_shortcut_is_told_with_its_condition():
    steps = [node("task", key, key) for key in "abc"]

    assert told(file(*steps, flows(*"abc")), file(*steps, flows(*"abc"), flow("a", "c", condition="small"))) == [
        "Added the flow from “a” to “c”, taken if “small”."
    ]


def timer(duration="P3D", attributes=""):
    definition = f"<timerEventDefinition><timeDuration>{duration}</timeDuration></timerEventDefinition>"
    return node("task", "a", "Check") + node("boundaryEvent", "t", "", definition, f'attachedToRef="a" {attributes}')


def task(kind="userTask", inside="", attributes=""):
    return node(kind, "a", "Check", inside, attributes)


def extension(inside):
    return task(inside=f"<extensionElements>{inside}</extensionElements>")


def lanes(first, second):
    both = node("lane", "one", "Clerk", first) + node("lane", "two", "Manager", second)
    return f"<laneSet>{both}</laneSet>{task()}"


MEMBER = "<flowNodeRef>a</flowNodeRef>"
HEADER = '<zeebe:taskHeaders><zeebe:header key="token" value="{}"/></zeebe:taskHeaders>'


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (task(), task("serviceTask"), "it is now a service task"),
        (task(), task(attributes='isForCompensation="true"'), "it now has the purpose “compensation”"),
        (timer(), timer("P1D"), "its timer changed from “P3D” to “P1D”"),
        (timer(), timer(attributes='cancelActivity="false"'), "it is now a non-interrupting timer boundary event"),
        (task(), task(attributes='camunda:assignee="lead"'), "it now has the assignee “lead”"),
        (extension('<zeebe:taskDefinition type="mail"/>'), task(), "it no longer has the job type “mail”"),
        (task(), task(inside="<multiInstanceLoopCharacteristics/>"), "it now has the repetition “parallel”"),
        (extension(HEADER.format("secret")), extension(HEADER.format("other")), "its technical settings changed"),
        (lanes(MEMBER, ""), lanes("", MEMBER), "it moved from the lane “Clerk” to the lane “Manager”"),
    ],
)
def test_a_step_that_works_differently_is_changed(old, new, words):
    [text] = told(file(old), file(new))

    assert text.endswith(f": {words}.")


def test_notes_and_a_modelling_tools_own_settings_are_no_change():
    noted = task(inside="<documentation>Why</documentation>", attributes='xmlns:c="urn:colours" c:fill="red"')

    assert told(file(task()), file(noted, node("textAnnotation", "note"))) == []


def test_an_added_subprocess_is_one_change():
    inside = node("task", "b", "Call") + node("task", "c", "Note") + flow("b", "c", "then")

    assert told(file(task()), file(task(), node("subProcess", "sub", "Ask", inside))) == [
        "Added the subprocess “Ask”, with 2 steps inside."
    ]


@given(st.integers(2, 30), st.randoms(use_true_random=False))
def test_a_model_with_new_ids_in_a_new_order_differs_only_by_the_task_that_was_added(size, rng):
    """Each unnamed gateway follows a task of its own, since otherwise two of them could not be told apart."""
    links = [(f"t{n}", f"g{n}") for n in range(size)] + [(f"g{rng.randrange(n)}", f"t{n}") for n in range(1, size)]

    def written(prefix, *more):
        parts = [node("task", f"{prefix}t{n}", f"Task {n}") for n in range(size)]
        parts += [node("exclusiveGateway", f"{prefix}g{n}") for n in range(size)]
        parts += [*more, *(flow(prefix + a, prefix + b) for a, b in links)]
        random.Random(prefix).shuffle(parts)
        return file(*parts)

    new = written("b", node("task", "new", "Phone"), flow(f"bg{rng.randrange(size)}", "new"))

    assert told(written("a"), new) == ["Added the task “Phone”, after an exclusive gateway."]
