import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.experiments.context.attributes import Attribute, canonical
from app.experiments.context.segments import Grid


@pytest.mark.parametrize(
    ("declared", "sent"),
    [
        ("gov", " GOV "),
        ("Café", "CAFE\u0301"),
        ("Straße", "STRASSE"),
        (2, "2"),
        ("2", 2.0),
        (2.5, "2.50"),
        (True, "true"),
    ],
)
def test_spellings_of_one_value_match(declared, sent):
    assert Attribute(values=["other", declared]).position(sent) == 1


@pytest.mark.parametrize(("declared", "sent"), [("007", 7), (1, True), (10, 1), ("none", None), ("gov", ["gov"])])
def test_different_values_do_not_match(declared, sent):
    assert Attribute(values=[declared]).position(sent) is None


@pytest.mark.parametrize(
    ("sent", "position"),
    [(-5, 0), (999.99, 0), (1000, 1), ("2500", 1), (10000, 2), (float("nan"), None), (10**400, None), (True, None)],
)
def test_a_number_on_an_edge_belongs_to_the_bin_above(sent, position):
    assert Attribute(bins=[1000, 10000]).position(sent) == position


@given(st.lists(st.integers(1, 5), max_size=3), st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4, unique=True))
def test_each_segment_is_found_by_its_own_labels(sizes, edges):
    attributes = {f"a{i}": Attribute(values=list(range(size))) for i, size in enumerate(sizes)}
    segments = Grid(attributes | {"amount": Attribute(bins=sorted(edges))})

    assert [segments.find(labels) for labels in segments.labels] == list(range(segments.count))


@given(st.text() | st.integers() | st.floats())
def test_the_canonical_spelling_is_stable(value):
    assert canonical(canonical(value)) == canonical(value)


@pytest.mark.parametrize("declared", [[True, False], ["true", "false"]])
def test_one_and_zero_stand_for_true_and_false(declared):
    assert [Attribute(values=declared).position(sent) for sent in (1, 0, "1", 0.0, 2)] == [0, 1, 0, 1, None]


def test_a_declared_one_is_not_taken_for_true():
    assert Attribute(values=[True, 1]).position(1) == 1


def test_text_that_is_too_long_to_match_is_not_normalised(monkeypatch):
    attribute = Attribute(values=["gov"])
    assert attribute.position("gov".center(255)) == 0
    monkeypatch.delattr("app.experiments.context.attributes.canonical")

    assert attribute.position("a" + "\u0301\u0316" * 100) is None


@given(st.text(st.characters(categories=["L", "M", "N"]), min_size=1, max_size=200))
def test_no_spelling_of_a_declared_value_is_too_long(declared):
    assert Attribute(values=[declared]).position(unicodedata.normalize("NFKD", declared)) == 0


def test_an_absurdly_long_value_is_refused_unless_its_attribute_is_unused(api):
    api.create(context={"customer": {"values": ["gov"]}})
    long = "a" + "\u0301\u0316" * 30_000

    assert api.route("a", context={"customer": long}, status=422)["field"] == "context.customer"
    assert api.route("a", context={"customer": "gov", "notes": long}, status=201)["segment"] == {"customer": "gov"}
