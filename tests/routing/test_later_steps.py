"""Routing, ending and deleting the steps of a case."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import event, select

from app.routing.start_outbox import change_outcome, lock_processes
from models import Instance, db, writing
from tests.support.api import at, experiment_body

STEPS = ("triage", "review", "payout", "letter")


@pytest.fixture
def steps(api):
    """Triage, then review, then payout; the letter also follows triage. The review's process is the oldest."""
    api.post(f"/experiments/{api.create('review')}/stop")
    follows = {"triage": None, "review": "triage", "payout": "review", "letter": "triage"}
    experiments = {process: api.create(process, follows=first) for process, first in follows.items()}
    for experiment in experiments.values():
        api.approve(experiment, batch_size=1000)
    return experiments


def route_all(api, key):
    return [api.route(key, process, started_at=at(10 * place)) for place, process in enumerate(STEPS)]


def stored(api, key, process):
    return next(iter(api.get(f"/processes/{process}/instances?key={key}")["items"]), None)


def counts(api, experiment):
    return {name: count for name, count in api.get(f"/experiments/{experiment}")["counts"].items() if count}


def refusal(api, process, **changes):
    return api.post(f"/processes/{process}/experiments", experiment_body(**changes), status=422)


def test_a_step_is_segmented_by_the_variant_before_it_whatever_the_caller_claims(api, steps):
    for key in map(str, range(12)):
        first = api.route(key, "triage")["variant"]
        review = api.route(key, "review", context={"previous_variant": "old" if first == "new" else "new"})

        assert (review["segment"], review["reason"]) == ({"previous_variant": first}, "batch")
        assert api.route(key, "payout")["segment"] == {"previous_variant": review["variant"]}


@pytest.mark.parametrize(
    ("changes", "field", "cause"),
    [
        ({"follows": "nothing"}, "follows", "has no experiment"),
        ({"follows": "audit"}, "follows", "itself"),
        ({"context": {"Previous_Variant": {"values": ["a"]}}}, "context.Previous_Variant", "adds this attribute"),
        ({"context": {"shop": {"values": list(range(501))}}}, "context", "1,002 segments"),
        ({"context": {f"a{i}": {"values": [1]} for i in range(10)}}, "context", "At most 10"),
    ],
)
def test_a_bad_link_is_refused_with_its_cause(api, changes, field, cause):
    api.create("triage")

    problem = refusal(api, "audit", **{"follows": "triage"} | changes)

    assert problem["field"] == field
    assert cause in problem["detail"]


def test_steps_cannot_form_a_circle(api, steps):
    api.post(f"/experiments/{steps['triage']}/stop")

    assert "circle" in refusal(api, "triage", follows="payout")["detail"]


def test_a_process_has_at_most_ten_later_steps(api, steps):
    for number in range(7):
        api.create(f"step-{number}", follows="payout")

    assert "at most 10" in refusal(api, "one-more", follows="letter")["detail"]


def test_one_completion_ends_every_step_and_late_metrics_reach_them(api, steps):
    route_all(api, "a")

    api.complete("a", "triage", ended_at=at(150), metrics={"cost": 3})
    api.complete("a", "triage", metrics={"stars": 5})

    for process, reward in zip(STEPS, (0.47, 0.53, 0.59, 0.65), strict=True):
        instance = stored(api, "a", process)
        assert (instance["reward"], instance["metrics"]) == (reward, {"cost": 3, "stars": 5})
        assert counts(api, steps[process]) == {"started": 1, "completed": 1}


def test_a_follower_that_is_created_after_routing_began_is_ended_too(api):
    api.create("triage")
    api.route("a", "triage")
    api.create("review", follows="triage")
    api.route("a", "review")

    api.complete("a", "triage", outcome="failed")

    assert stored(api, "a", "review")["outcome"] == "failed"


def test_a_completion_sent_to_a_later_step_ends_it_and_those_after_it(api, steps):
    route_all(api, "a")

    api.complete("a", "review", ended_at=at(50), metrics={"cost": 1})
    assert [stored(api, "a", process)["outcome"] for process in STEPS] == [None, "completed", "completed", None]
    api.complete("a", "triage", ended_at=at(90), outcome="failed", metrics={"cost": 4})

    assert [stored(api, "a", process)["outcome"] for process in STEPS] == ["failed", "completed", "completed", "failed"]
    assert stored(api, "a", "review")["metrics"] == {"cost": 1}


def test_a_step_of_an_unknown_or_ended_case_gets_the_default_and_teaches_nothing(api, steps):
    api.route("over", "triage")
    api.complete("over", "triage")

    for key, outcome in (("stranger", None), ("over", "void")):
        step = api.route(key, "review", context={"previous_variant": "new"}, status=201)
        assert (step["variant"], step["reason"], step["batch"]) == ("old", "unknown_segment", None)
        assert step["outcome"] == outcome
    assert counts(api, steps["review"]) == {"started": 2, "running": 1, "void": 1}


def test_a_step_that_began_after_the_reported_end_is_void_unless_a_slow_clock_explains_it(api, steps):
    for process, start in zip(STEPS, (0, 10, 319, 320), strict=True):
        api.route("a", process, started_at=at(start))

    api.complete("a", "triage", ended_at=at(19))

    assert [stored(api, "a", process)["outcome"] for process in STEPS] == ["completed"] * 3 + ["void"]


def test_a_step_outlives_the_first_experiment_and_knows_variants_by_their_keys(api, steps):
    before = api.route("before", "triage")["variant"]
    api.post(f"/experiments/{steps['triage']}/stop")
    api.route("stopped", "triage")
    replacement = api.create("triage", variants=[{"key": "newest"}, {"key": "new"}], default_variant="new")
    api.route("known", "triage")
    api.approve(replacement, allocation=[{"segment": {}, "probabilities": {"newest": 1, "new": 0}}])
    api.route("unknown", "triage")

    segments = [api.route(key, "review")["segment"] for key in ("before", "stopped", "known", "unknown")]
    api.complete("before", "triage")

    assert segments == [*({"previous_variant": each} for each in (before, "old", "new")), None]
    assert stored(api, "before", "review")["outcome"] == "completed"


def test_only_instances_that_were_routed_as_later_steps_end_with_the_case(api, steps):
    route_all(api, "linked")
    api.post(f"/experiments/{steps['letter']}/stop")
    api.create("letter")
    route_all(api, "apart")

    api.bulk("completions", [{"key": "linked"}, {"key": "apart"}], "triage")

    assert [stored(api, key, "letter")["outcome"] for key in ("linked", "apart")] == ["completed", None]


def test_an_outcome_that_an_engine_changes_is_changed_in_every_step(app, api, steps):
    def change(before, after):
        with app.app_context(), writing() as session:
            first = session.scalar(select(Instance.id).filter_by(experiment_id=steps["triage"]))
            lock_processes(session, [first])
            change_outcome(session.connection(), first, before, after)
        return [counts(api, steps[process]) for process in STEPS]

    route_all(api, "a")

    assert change(None, "void") == [{"started": 1, "void": 1}] * 4
    assert change("void", None) == [{"started": 1, "running": 1}] * 4
    api.complete("a", "letter", ended_at=at(40))
    api.complete("a", "triage", ended_at=at(100))
    assert change("completed", "cancelled") == [{"started": 1, "cancelled": 1}] * 3 + [{"started": 1, "completed": 1}]


def test_deleting_a_case_deletes_its_later_steps(api, steps):
    route_all(api, "a")
    route_all(api, "b")

    assert api.call("DELETE", "/processes/triage/instances?key=a") == {"instances": 4}

    assert [stored(api, "a", process) for process in STEPS] == [None] * 4
    assert [counts(api, steps[process]) for process in STEPS] == [{"started": 1, "running": 1}] * 4


def test_an_experiment_is_deleted_only_once_the_steps_next_to_it_are_closed(api, steps):
    route_all(api, "a")
    api.post(f"/experiments/{steps['payout']}/stop")

    api.call("DELETE", f"/experiments/{steps['payout']}", status=409)
    api.post(f"/experiments/{steps['review']}/stop")
    api.call("DELETE", f"/experiments/{steps['payout']}")

    assert api.complete("a", "triage")["outcome"] == "completed"


@pytest.mark.parametrize("closed", [(), ("review", "letter")])
def test_a_replaced_experiment_is_not_deleted_while_an_open_step_waits_for_its_cases(api, steps, closed):
    route_all(api, "a")
    for process in ("triage", *closed):
        api.post(f"/experiments/{steps[process]}/stop")
    api.create("triage")

    api.call("DELETE", f"/experiments/{steps['triage']}", status=409)
    api.complete("a", "triage")
    api.call("DELETE", f"/experiments/{steps['triage']}")

    assert stored(api, "a", "payout")["outcome"] == "completed"


def test_steps_that_race_with_completions_never_stay_running(api, steps):
    keys = [str(number) for number in range(40)]
    api.bulk("instances", [{"key": key} for key in keys], "triage")
    calls = [(api.route, "review"), (api.complete, "triage"), (api.route, "letter"), (api.route, "payout")]

    with ThreadPoolExecutor(8) as threads:
        for answer in [threads.submit(call, key, process) for key in keys for call, process in calls]:
            answer.result()

    for process in ("review", "letter"):
        outcomes = [stored(api, key, process)["outcome"] for key in keys]
        assert None not in outcomes
        assert counts(api, steps[process]) == {"started": 40} | {each: outcomes.count(each) for each in set(outcomes)}


def test_an_experiment_without_steps_never_reads_about_them_while_routing(app, api, steps):
    api.approve(api.create("loans"))
    api.route("warm")
    statements = []
    with app.app_context():
        event.listen(db.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))

    api.route("a")
    api.complete("a")

    reads = [each for each in statements if "FROM instances" in each or "FROM processes" in each or "links" in each]
    assert len(reads) == 4  # Each call takes its lock and looks for its key.
