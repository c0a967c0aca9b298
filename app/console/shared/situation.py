"""Where an experiment stands, and what a person should do about it."""

from typing import Literal, NamedTuple

from app.console.shared.formats import counted, listed
from app.console.shared.serving import default_text, is_rolled_back, served_now
from app.experiments.design import design_of
from app.experiments.policies import serving_policy
from app.experiments.store import find_experiment, remark_on_units
from app.proposals.content import latest_proposal
from app.reporting.experiments import ExperimentView
from app.reporting.progress import flagged_variants
from app.reporting.waiting import tries_a_variant
from models import Experiment

_NO_CASE_YET = "No case has arrived yet. The Setup tab has the calls that your engine needs to make."


class Situation(NamedTuple):
    title: str
    text: str
    tone: Literal["calm", "waiting", "warning", "done"] = "calm"
    button: str | None = None  # It leads to the open proposal.

    @property
    def waits(self) -> bool:
        return self.tone == "waiting" or (self.tone == "warning" and self.button is not None)


def situation_of(experiment: ExperimentView) -> Situation:
    stored = find_experiment(experiment["id"])
    default = default_text(stored)
    if experiment["waiting_for"] == "next_step":
        return _at_a_standstill(experiment, stored, default)
    match experiment["state"]:
        case "decided" if experiment["waiting_for"]:
            text = f"It does clearly worse than {default}, and is served until you change the decision or roll it back."
            return Situation("A winner has turned bad", text, "warning", "Review proposal")
        case "stopped":
            return Situation("Stopped", served_now(stored))
        case "decided" if is_rolled_back(stored):
            return Situation("Rolled back", served_now(stored))
        case "decided":
            return Situation("Decided", served_now(stored), "done")
        case "cool_off" if experiment["open_proposal_id"]:
            text = f"Choose the variant to keep in each segment. Until then, every case gets {default}."
            return Situation(
                "The final proposal is ready", text + remark_on_units(experiment["id"]), "waiting", "Decide"
            )
        case "cool_off":
            awaited = "cases and metrics" if experiment["settings"].get("metrics") else "cases"
            text = (
                f"New cases get {default}. The final proposal comes once the {awaited} still awaited cannot change it."
            )
            if expected := experiment["final_proposal_expected_at"]:
                text += f" That is expected about {expected.day} {expected:%b %Y}."
            return Situation("Cooling off", text + remark_on_units(experiment["id"]))
    return _while_running(experiment, default)


def _at_a_standstill(experiment: ExperimentView, stored: Experiment, default: str) -> Situation:
    latest, policy = latest_proposal(stored.id), serving_policy(stored)
    gets, faults = f"every case gets {default}.{remark_on_units(stored.id)}", _faults(experiment, default)
    if not latest or latest.status != "rejected":
        text = f"No other variant has a share, so {gets} Add a variant, or end the experiment."
        return Situation("Nothing is being compared", f"{faults} {text}".lstrip(), "waiting", _review(experiment))
    if policy and tries_a_variant(design_of(stored), policy):
        text = f"Batch {policy.number} goes on without the new variant. Ask for a new proposal, or retire the variant."
    elif stored.state == "cool_off":
        text = f"For now, {gets} Ask for a new proposal, decide yourself, or call off the cool-off."
    else:
        text = f"Nothing is being compared, and {gets} Ask for a new proposal, change the variants, or end it."
    return Situation("The proposal was rejected", f"{faults} {text}".lstrip(), "waiting")


def _review(experiment: ExperimentView) -> str | None:
    return "Review proposal" if experiment["open_proposal_id"] else None


def _faults(experiment: ExperimentView, default: str) -> str:
    retired = experiment["settings"].get("retired_variants", ())
    flagged = [f"“{key}”" for key in flagged_variants(experiment["id"]) if key not in retired]
    return f"In at least one segment, {listed(flagged)} did clearly worse than {default}." if flagged else ""


def _while_running(experiment: ExperimentView, default: str) -> Situation:
    if experiment["history"]["quantiles"] is None:
        return _while_watching(experiment, default)
    usual = _of_batch(experiment, default)
    if faults := _faults(experiment, default):
        return Situation("A guardrail has tripped", f"{faults} {usual.title}. {usual.text}", "warning", usual.button)
    return usual


def _while_watching(experiment: ExperimentView, default: str) -> Situation:
    wanted, counts = experiment["history"]["observe"] or 0, experiment["counts"]
    usable = counts["completed"] + counts["running"]
    if not counts["started"]:
        so_far = _NO_CASE_YET
    elif usable < wanted:
        so_far = (
            f"So far {counts['completed']:,} completed, {counts['running']:,} running, {wanted - usable:,} to come."
        )
    else:
        so_far = "All have started. The first proposal comes once nearly all of them have ended."
    text = f"The first {counted(wanted, 'case')} get {default}, to learn how long cases take today. {so_far}"
    return Situation("Watching", text)


def _of_batch(experiment: ExperimentView, default: str) -> Situation:
    batch, button = experiment["batch"], _review(experiment)
    if batch and batch["places_left"] != 0:
        if experiment["waiting_for"]:
            text = f"It gets too few cases until you approve. Batch {batch['number']} goes on meanwhile."
            return Situation("A variant waits for its share", text, "waiting", button)
        text = "A newer proposal could replace its shares." if button else "The next proposal comes by itself."
        if not experiment["counts"]["started"]:
            text = _NO_CASE_YET
        return Situation(f"Batch {batch['number']} is running", text, "calm", button)
    gets = f"gets {default}.{remark_on_units(experiment['id'])}"
    if button:
        title = f"Batch {batch['number']} is full; the next needs approval" if batch else "A proposal needs approval"
        return Situation(title, f"Until then, every case {gets}", "waiting", button)
    return Situation("Between batches", f"Every case {gets} The next proposal comes when there is news.")
