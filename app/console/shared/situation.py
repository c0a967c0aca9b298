"""Where an experiment stands, and what a person should do about it."""

from typing import Literal, NamedTuple

from app.console.shared.formats import counted, listed
from app.experiments.store import remark_on_units
from app.reporting.experiments import ExperimentView
from app.reporting.progress import flagged_variants


class Situation(NamedTuple):
    title: str
    text: str
    tone: Literal["calm", "waiting", "warning", "done"] = "calm"
    button: str | None = None  # It leads to the open proposal.

    @property
    def waits(self) -> bool:
        return self.button is not None and self.tone != "calm"


def situation_of(experiment: ExperimentView) -> Situation:
    default = f"“{experiment['settings']['default_variant']}”"
    match experiment["state"]:
        case "stopped":
            return Situation("Stopped", f"Every case gets {default}, until this process’s next experiment.")
        case "decided":
            return Situation("Decided", "Each segment gets its winner, until this process’s next experiment.", "done")
        case "cool_off" if experiment["open_proposal_id"]:
            text = f"Choose the variant to keep in each segment. Until then, every case gets {default}."
            return Situation(
                "The final proposal is ready", text + remark_on_units(experiment["id"]), "waiting", "Decide"
            )
        case "cool_off":
            reported = " and had time to report their metrics" if experiment["settings"].get("metrics") else ""
            text = f"New cases get {default}. The final proposal comes once the cases in batches have ended{reported}."
            return Situation("Cooling off", text + remark_on_units(experiment["id"]))
    return _while_running(experiment, default)


def _while_running(experiment: ExperimentView, default: str) -> Situation:
    history = experiment["history"]
    if history["quantiles"] is None:
        watched = counted(history["observe"] or 0, "case")
        return Situation("Watching", f"The first {watched} get {default}, to learn how long cases take today.")
    usual = _of_batch(experiment, default)
    if flagged := flagged_variants(experiment["id"]):
        text = f"In at least one segment, {listed([f'“{key}”' for key in flagged])} did clearly worse than {default}."
        return Situation("A guardrail has tripped", f"{text} {usual.title}. {usual.text}", "warning", usual.button)
    return usual


def _of_batch(experiment: ExperimentView, default: str) -> Situation:
    batch, button = experiment["batch"], "Review proposal" if experiment["open_proposal_id"] else None
    if batch and (batch["admitted"] < batch["size"] or experiment["settings"]["approval"] == "automatic"):
        text = "A newer proposal could replace the rest of it." if button else "The next proposal comes by itself."
        if not experiment["counts"]["started"]:
            text = "No case has arrived yet. The Setup tab has the calls that your engine needs to make."
        return Situation(f"Batch {batch['number']} is running", text, "calm", button)
    gets = f"gets {default}.{remark_on_units(experiment['id'])}"
    if button:
        title = f"Batch {batch['number']} is full; the next needs approval" if batch else "A proposal needs approval"
        return Situation(title, f"Until then, every case {gets}", "waiting", button)
    return Situation("Between batches", f"Every case {gets} The next proposal comes when there is news.")
