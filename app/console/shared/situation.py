"""Where an experiment stands, and what a person should do about it."""

from typing import Literal, NamedTuple

from app.console.shared.formats import counted, listed
from app.console.shared.serving import default_text, served_now
from app.experiments.store import find_experiment, remark_on_units
from app.reporting.experiments import ExperimentView
from app.reporting.progress import flagged_variants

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
        steps = (
            "decide yourself, or call off the cool-off"
            if stored.state == "cool_off"
            else "change the variants, or end it"
        )
        text = f"Nothing is being compared, and every case gets {default}.{remark_on_units(stored.id)}"
        return Situation("The proposal was rejected", f"{text} Ask for a new proposal, {steps}.", "waiting")
    match experiment["state"]:
        case "decided" if experiment["waiting_for"]:
            text = f"It does clearly worse than {default}, and is served until you change the decision or roll it back."
            return Situation("A winner has turned bad", text, "warning", "Review proposal")
        case "stopped":
            return Situation("Stopped", served_now(stored))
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


def _while_running(experiment: ExperimentView, default: str) -> Situation:
    if experiment["history"]["quantiles"] is None:
        return _while_watching(experiment, default)
    usual, retired = _of_batch(experiment, default), experiment["settings"].get("retired_variants", ())
    if flagged := [key for key in flagged_variants(experiment["id"]) if key not in retired]:
        text = f"In at least one segment, {listed([f'“{key}”' for key in flagged])} did clearly worse than {default}."
        return Situation("A guardrail has tripped", f"{text} {usual.title}. {usual.text}", "warning", usual.button)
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
    batch, button = experiment["batch"], "Review proposal" if experiment["open_proposal_id"] else None
    if batch and batch["places_left"] != 0:
        if experiment["waiting_for"]:
            text = f"It gets no cases until you approve. Batch {batch['number']} goes on meanwhile."
            return Situation("A new variant waits for its share", text, "waiting", button)
        text = "A newer proposal could replace its shares." if button else "The next proposal comes by itself."
        if not experiment["counts"]["started"]:
            text = _NO_CASE_YET
        return Situation(f"Batch {batch['number']} is running", text, "calm", button)
    gets = f"gets {default}.{remark_on_units(experiment['id'])}"
    if button:
        title = f"Batch {batch['number']} is full; the next needs approval" if batch else "A proposal needs approval"
        return Situation(title, f"Until then, every case {gets}", "waiting", button)
    return Situation("Between batches", f"Every case {gets} The next proposal comes when there is news.")
