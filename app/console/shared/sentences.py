"""Sums up a proposal, a decision or an audit entry in one sentence."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from app.console.shared.formats import counted, listed, percent, plain
from app.experiments.context.wording import segment_text
from app.experiments.design import Design
from app.proposals.content import ProposalRow
from app.reporting.records import AuditView
from app.wording import number_text

FAVOURED_SHARE = 0.8  # The headline calls a variant favoured once it gets this share of a segment.
MOST_NAMED = 3
LONGEST_RULES = 130  # A headline counts rules that would take more characters than this.


def proposal_headline(design: Design, rows: Sequence[ProposalRow]) -> str:
    favourites = [_favourite(row["probabilities"]) for row in rows]
    if not any(each["started"] for row in rows for each in row["evidence"].values()):
        return "Start with an even split."
    if not any(favourites):
        return "Keep cases spread over the variants for now."
    if len(rows) == 1 and (key := favourites[0]):
        return f"Send {percent(rows[0]['probabilities'][key])} of new cases to “{key}”."
    rest = "; keep the rest spread" if None in favourites else ""
    return f"Favour {_where(design, favourites)}{rest}."


def decision_headline(design: Design, winners: Sequence[str]) -> str:
    verb = "Keep" if set(winners) == {design.variants[design.default]} else "Use"
    return f"{verb} {_where(design, winners)}."


def audit_sentence(entry: AuditView, design: Design) -> str:
    details, noun = entry["details"], design.segments.noun
    match entry["action"]:
        case "created":
            return "Created the experiment"
        case "proposal_approved":
            edits = f", with {counted(len(details['edits']), noun)} edited" if details["edits"] else ""
            size = "until the next approval" if details.get("until_next") else counted(details["batch_size"], "case")
            return f"Approved batch {details['batch']} ({size}){edits}"
        case "share_withdrawn":
            return f"Moved the share of {listed(details['variants'])} to the default where it was flagged"
        case "variant_added":
            return f"Added the variant {details['variant']['key']}"
        case "variant_retired":
            return f"Retired the variant {details['key']}"
        case "proposal_rejected":
            return "Rejected a proposal"
        case "settings_changed":
            changes = [
                f"{plain(name).lower()} from {_setting(name, details['before'][name])} to {_setting(name, value)}"
                for name, value in details["after"].items()
            ]
            return f"Changed {listed(changes)}"
        case "deployed":
            return f"Deployed {details['variant']} as version {details['version']}"
        case "diagram_stored" if details["version"] is None:
            return f"Uploaded {details['filename']} as the diagram of {details['variant']}"
        case "diagram_stored":
            return f"Fetched version {details['version']} from the engine as the diagram of {details['variant']}"
        case "diagram_requested":
            return f"Asked the engine for the diagram of {details['variant']}"
        case "diagram_removed":
            return f"Removed the diagram of {details['variant']}"
        case "start_sent_again":
            return f"Sent the start of {details['key']} to the engine again"
        case "instances_deleted":
            return f"Deleted {counted(details['instances'], 'instance')}"
        case "instance_corrected":
            verb = "Reopened" if details["before"]["outcome"] and not details["after"]["outcome"] else "Corrected"
            return f"{verb} {details['key'] or 'an instance that has since been deleted'}"
        case "instances_corrected":
            outcomes = listed([f"{number:,} {outcome}" for outcome, number in details["after"].items()])
            return f"Corrected {counted(details['instances'], 'instance')}, now {outcomes}"
        case "correction_undone":
            return f"Undid a correction of {counted(details['instances'], 'instance')}"
        case "recipients_changed":
            return "Changed who gets notices"
        case "cool_off_started":
            return "Started the cool-off"
        case "cool_off_called_off":
            return "Called off the cool-off"
        case "stopped":
            return "Stopped the experiment"
        case "decided" if details.get("rolled_back"):
            return "Rolled the decision back"
        case "decided":
            holdout = f", with a holdout of {percent(details['holdout'])}" if "holdout" in details else ""
            return _decision_text(details, noun) + holdout
    return plain(entry["action"])


def _decision_text(details: dict[str, Any], noun: str) -> str:
    if details["before"] == "decided":
        return "Changed the decision"
    if details["proposal_id"] is None or details.get("early"):
        return "Decided without a final proposal"
    against = len(departures(details["winners"]))
    return f"Decided, overruling the proposal in {counted(against, noun)}" if against else "Decided as proposed"


def departures(winners: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return those winners of a decision's audit entry that are not as a final proposal had them."""
    return [winner for winner in winners if not winner["recommended"] or "proposed_parameters" in winner]


def _setting(name: str, value: object) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return "on" if value else "off"
        case int() | float():
            return number_text(value)
    return f"“{value if name == 'name' else plain(str(value))}”"


def _favourite(probabilities: dict[str, float]) -> str | None:
    return next((key for key, share in probabilities.items() if share >= FAVOURED_SHARE), None)


def _where(design: Design, choices: Sequence[str | None]) -> str:
    """Say which variant goes with which segments. A few segments are named, and many are counted."""
    segments = defaultdict(list)
    for labels, choice in zip(design.segments.labels, choices, strict=True):
        if choice is not None:
            segments[choice].append(labels)
    if len(set(choices)) == 1:
        return f"“{choices[0]}” for all cases"
    chosen = sum(map(len, segments.values()))
    if design.has_rules:
        named = zip(design.segments.labels[:chosen], choices, strict=False)
        text = ", and ".join(f"“{key}” for {segment_text(rule, len(choices))}" for rule, key in named)
        # A rule means little without those before it, so only the first ones can be named.
        if all(choices[:chosen]) and len(text) <= LONGEST_RULES:
            return text
    elif chosen <= MOST_NAMED and len(design.segments.attributes) == 1:
        [attribute] = design.segments.attributes
        values = {key: " or ".join(str(labels[attribute]) for labels in own) for key, own in segments.items()}
        return listed([f"“{key}” where {attribute} is {text}" for key, text in values.items()])
    ranked = sorted(segments, key=lambda key: -len(segments[key]))
    parts = [f"“{key}” in {counted(len(segments[key]), design.segments.noun)}" for key in ranked[:MOST_NAMED]]
    others = sum(len(segments[key]) for key in ranked[MOST_NAMED:])
    return listed([*parts, f"other variants in {others:,}"] if others else parts)
