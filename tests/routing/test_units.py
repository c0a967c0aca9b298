import pytest
from sqlalchemy import select

from app.experience.instances import read_experience
from app.runtime import now
from app.server.factory import create_app
from models import Instance, db
from tests.support.api import Api, at

TIERS = {"tier": {"values": ["gold", "basic"]}}
CUSTOMERS = range(20)


def approve(api, experiment, *new_shares, **edits):
    """One share of `new` for each segment."""
    rows = zip(api.proposal(experiment)["allocation"], new_shares, strict=True)
    allocation = [{"segment": row["segment"], "probabilities": {"old": 1 - new, "new": new}} for row, new in rows]
    api.approve(experiment, allocation=allocation, **edits)


def next_batch(api, experiment, *new_shares, **edits):
    api.learn(experiment)
    approve(api, experiment, *new_shares, **edits)


def visit(api, name, units=CUSTOMERS, **fields):
    return api.bulk("instances", [{"key": f"{name}-{unit}", "unit": unit} | fields for unit in units])


def column(instances, *names):
    return [tuple(each[name] for name in names) if len(names) > 1 else each[names[0]] for each in instances]


@pytest.mark.parametrize("context", [TIERS, {"tier": {"type": "category"}}])
def test_a_unit_keeps_its_variant_on_another_node_in_another_segment_and_under_other_shares(
    app, api, settings, context
):
    experiment, segments = api.create(context=context), 2 if context == TIERS else 1
    approve(api, experiment, *[0.5] * segments)
    first = visit(api, "first", context={"tier": "gold"})
    next_batch(api, experiment, *[0.99, 0.9][-segments:])
    other_node = create_app(settings)

    again = visit(Api.in_process(other_node), "again", [*map(str, CUSTOMERS), "newcomer"], context={"tier": "basic"})

    assert set(column(first, "variant")) == {"old", "new"}
    assert column(again[:-1], "variant", "probability") == column(first, "variant", "probability")
    assert set(column(again, "reason", "batch")) == {("batch", 2)}
    with other_node.app_context():
        [rows] = read_experience(experiment, now(), variants=2)
        db.engine.dispose()
    assert rows.unit[:20].tolist() == rows.unit[20:40].tolist()
    assert rows.shares[:, 1] == pytest.approx([0.5] * 40 + [0.9])
    assert rows.drawn_in.tolist() == [1] * 40 + [2]
    assert api.learn(experiment)["warnings"] == []


def test_a_units_cases_in_one_call_get_one_variant_and_raise_no_warning_about_the_split(api):
    experiment = api.create()
    api.approve(experiment, batch_size=1000)

    starts = [{"key": n, "unit": "large" if n % 4 else None} for n in range(400)]
    instances = api.bulk("instances", starts)

    assert len({each["variant"] for n, each in enumerate(instances) if n % 4}) == 1
    assert set(column(instances[::4], "variant")) == {"old", "new"}
    assert api.learn(experiment)["warnings"] == []


def test_it_keeps_it_between_batches_and_in_cool_off_but_not_after_a_stop(api):
    experiment = api.create()
    api.approve(experiment, batch_size=len(CUSTOMERS))
    variants = column(visit(api, "first"), "variant")

    between = visit(api, "between")
    api.post(f"/experiments/{experiment}/cool-off")
    cooling = visit(api, "cooling")
    api.post(f"/experiments/{experiment}/stop")

    assert column(between, "variant") == column(cooling, "variant") == variants
    assert set(column(between, "variant", "reason", "batch")) == {("old", "no_batch", None), ("new", "unit", None)}
    assert set(column(visit(api, "stopped"), "variant")) == {"old"}


def test_a_unit_leaves_a_variant_that_is_taken_out_and_does_not_return_to_it(api):
    experiment = api.create(context=TIERS)
    approve(api, experiment, 1, 1)
    visit(api, "first", context={"tier": "gold"})
    next_batch(api, experiment, 0.5, 0)

    assert set(column(visit(api, "gold", context={"tier": "gold"}), "variant")) == {"new"}
    assert set(column(visit(api, "basic", context={"tier": "basic"}), "variant")) == {"old"}
    assert set(column(visit(api, "last", context={"tier": "gold"}), "variant")) == {"old"}


def test_a_flagged_variant_is_proposed_no_share_so_that_its_units_leave_it(api):
    experiment = api.create()
    api.approve(experiment, batch_size=200)
    instances = visit(api, "first", range(200), started_at=at(0))
    outcomes = {"old": "completed", "new": "failed"}
    api.bulk("completions", [{"key": each["key"], "outcome": outcomes[each["variant"]]} for each in instances])

    assert api.learn(experiment)["allocation"][0]["probabilities"] == {"old": 1, "new": 0}


def test_a_unit_that_first_came_between_batches_keeps_the_default_and_teaches_nothing(api):
    experiment = api.create()
    visit(api, "before", ["early"])
    approve(api, experiment, 0.999, batch_size=1)

    early, late = visit(api, "first", ["early", "late"])
    next_batch(api, experiment, 0.999)

    assert column([early, late], "variant", "reason") == [("new", "batch"), ("old", "no_batch")]
    assert column(visit(api, "again", ["late"]), "variant", "reason", "batch") == [("old", "unit", None)]


def test_only_a_hash_is_stored_and_it_differs_between_experiments(app, api):
    for process in ("loans", "claims"):
        api.approve(api.create(process, unit_attribute="customer"))
        api.route("a", process, unit=4711_0815)
        api.route("b", process, context={"customer": "47110815"})

    with app.app_context():
        rows = db.session.execute(select(Instance.__table__).order_by(Instance.id)).all()

    assert rows[0].unit == rows[1].unit != rows[2].unit == rows[3].unit
    assert "47110815" not in str(rows)


def test_a_value_that_names_no_unit_is_refused_alone(api):
    api.approve(api.create(unit_attribute="customer"))

    results = api.bulk(
        "instances", [{"key": n, "context": {"customer": each}} for n, each in enumerate([[1], None, 7])]
    )

    assert [each.get("error", {}).get("field") for each in results] == ["context.customer", None, None]
    assert api.route("blank", unit=" ", status=422)["field"] == "unit"


def test_with_shared_capacity_a_unit_is_stored_but_does_not_bind(app, api):
    experiment = api.create(shared_capacity=True)
    api.approve(experiment, batch_size=400)

    instances = api.bulk("instances", [{"key": n, "unit": "one", "started_at": at(n * 1000)} for n in range(400)])

    assert set(column(instances, "variant", "reason")) == {("old", "batch"), ("new", "batch")}
    with app.app_context():
        [unit] = db.session.scalars(select(Instance.unit).distinct())
    assert unit is not None
    assert api.learn(experiment)["shared_capacity"]
