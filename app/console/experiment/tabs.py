"""An experiment's tabs: Results, Instances, Activity, Setup and Report."""

from collections.abc import Mapping, Sequence
from typing import Any

from flask import flash, render_template, request
from flask.typing import ResponseReturnValue

from app.console.experiment.chosen_values import with_chosen_values
from app.console.experiment.engine_calls import engine_calls
from app.console.shared import charts
from app.console.shared.experiment_layout import layout_context
from app.console.shared.forms import Form, query
from app.console.shared.pages import current_user, go_to, page
from app.console.shared.sentences import audit_sentence, decision_headline, departures
from app.console.shared.serving import served_now
from app.console.shared.situation import situation_of
from app.engine_sync.status import engine_status
from app.errors import NotFound
from app.experiments import audit
from app.experiments.design import Design, design_of, settings_of
from app.experiments.settings import SettingsChange
from app.experiments.store import find_experiment
from app.lifecycle import transitions
from app.paging import PageQuery
from app.proposals.content import ProposalRow, content_of, is_flagged, proposed_design, segments_of
from app.reporting import exports, instance_search, progress, records
from app.reporting.exports import Kind
from app.web.responses import export_response
from app.webhooks import deliveries
from models import Experiment

SEGMENTS_SHOWN, BATCHES_SHOWN, RECORDS_SHOWN = 8, 50, 30
RECORDS = {
    "audit": records.list_audit,
    "proposals": records.list_proposals,
    "runs": records.list_runs,
    "webhooks": deliveries.list_deliveries,
}


@page("GET /experiments/<id:experiment_id>", "viewer")
def results(experiment_id: int) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    around = _with_findings(experiment)
    notable = around["standings"]
    if len(notable) > SEGMENTS_SHOWN and not around["design"].has_rules:  # A rule depends on those before it.
        notable = sorted(notable, key=lambda pair: _notability(pair[0]), reverse=True)[:SEGMENTS_SHOWN]
    segment, served = _served(experiment, around["design"])
    return render_template(
        "experiment/results.html",
        **around,
        notable=notable,
        situation=situation_of(around["experiment"]),
        failure=progress.learning_failures().get(experiment_id),
        unreached=deliveries.unreached_receivers(experiment),
        segment=segment,
        served_chart=charts.served_chart(around["looks"], served),
        engine_status=engine_status(experiment_id) if settings_of(experiment).engine else None,
        overdue=instance_search.count_overdue(experiment),
        most_counted=instance_search.MOST_COUNTED,
        unknown_values=instance_search.unknown_values(experiment_id),
        unplaced_read=instance_search.UNPLACED_READ,
    )


@page("GET /experiments/<id:experiment_id>/instances", "viewer")
def instances(experiment_id: int) -> ResponseReturnValue:
    experiment, form = find_experiment(experiment_id), Form(request.args.to_dict())
    form.values["key"] = form.value("key").strip()
    search = form.parse(instance_search.InstanceSearch)
    found = instance_search.search_instances(experiment, search)
    return form.render(
        "experiment/instances.html",
        **layout_context(experiment),
        search=search,
        found=found,
        recently=instance_search.RECENTLY,
    )


@page("GET /experiments/<id:experiment_id>/activity/<kind>", "viewer")
def activity(experiment_id: int, kind: str) -> ResponseReturnValue:
    if kind not in RECORDS:
        raise NotFound("There is no such list")
    found = RECORDS[kind](experiment_id, query(PageQuery).model_copy(update={"limit": RECORDS_SHOWN}))
    around = layout_context(find_experiment(experiment_id))
    return render_template(
        "experiment/activity.html",
        **around,
        kind=kind,
        found=found,
        audit_sentence=audit_sentence,
        departures=departures,
    )


@page("GET /experiments/<id:experiment_id>/setup", "viewer")
def setup(experiment_id: int) -> ResponseReturnValue:
    settings = settings_of(find_experiment(experiment_id))
    return _setup(experiment_id, Form(settings.model_dump(include=set(SettingsChange.model_fields), exclude_none=True)))


@page("POST /experiments/<id:experiment_id>/setup", "admin")
def change_settings(experiment_id: int) -> ResponseReturnValue:
    form = Form()
    with form.checking():
        change = form.parse(
            SettingsChange,
            cost_per_day=form.number("cost_per_day"),
            shared_capacity="shared_capacity" in form.values,
        )
        transitions.change_settings(experiment_id, change, current_user().actor)
        flash("The settings are saved.")
        return go_to(".setup", experiment_id=experiment_id)
    return _setup(experiment_id, form)


@page("GET /experiments/<id:experiment_id>/report", "viewer")
def report(experiment_id: int) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    around = _with_findings(experiment)
    chosen = around["chosen"]
    return render_template(
        "experiment/report.html",
        **around,
        headline=decision_headline(around["design"], chosen) if chosen else None,
        batches=experiment.batch,
        served_now=served_now(experiment),
        decision=audit.latest_entry(experiment_id, "decided") if experiment.winners else None,
        stop=audit.latest_entry(experiment_id, "stopped") if experiment.state == "stopped" else None,
    )


@page(
    "GET /experiments/<id:experiment_id>/exports/<any(instances,proposals,audit,experience):kind>",
    "viewer",
    is_file=True,
)
def export(experiment_id: int, kind: Kind) -> ResponseReturnValue:
    return export_response(exports.export(experiment_id, kind))


def _with_findings(experiment: Experiment) -> dict[str, Any]:
    """Add what the reported proposal says to the layout's values, for the Results and Report tabs.

    Each of the `standings` pairs a segment's row with its winner, or before a decision with its recommended variant.
    """
    around, basis = layout_context(experiment), progress.reported_proposal(experiment)
    around |= {"basis": basis, "compared": progress.counts_in_batches(experiment.id)}
    if basis is None:
        unknown = dict.fromkeys(("impact", "time_saved", "finished_chart", "reward_chart"))
        return around | {"standings": [], "chosen": [], "warnings": [], **unknown}
    content, winners = content_of(basis), around["experiment"]["winners"]
    rows, curves, design = content["allocation"], content["progress"], proposed_design(basis)
    looks, recommended = charts.variant_looks(design), [row["recommended"] for row in rows]
    chosen = [winner["variant"] for winner in winners] if winners else recommended if basis.activity else []
    # A decision that was changed later may have other rules or variants than this proposal.
    fits = not winners or (
        [winner["segment"] for winner in winners] == segments_of(content) and set(chosen) <= set(design.variants)
    )
    return around | {
        "design": design_of(experiment) if winners else around["design"],
        "chosen": chosen,
        "standings": list(zip(with_chosen_values(design, rows, winners), chosen, strict=True))
        if chosen and fits
        else [],
        "is_behind": progress.has_news_since(basis),
        "warnings": content["warnings"],
        # The impact is that of the recommendations, so it does not describe a decision that departs from them.
        "impact": content["impact"] if chosen == recommended else None,
        "time_saved": curves["time_saved"],
        "finished_chart": charts.finished_chart(looks, curves, around["working"]),
        "reward_chart": charts.batch_reward_chart(looks, curves),
    }


def _served(experiment: Experiment, design: Design) -> tuple[int | None, Mapping[int, Sequence[float]]]:
    """Return the segment that the query string names, if any, and how each batch was split between the variants."""
    segment = request.args.get("segment", type=int)
    if segment is not None and 0 <= segment < design.segments.count:
        return segment, progress.approved_by_batch(experiment, design, segment, BATCHES_SHOWN)
    return None, progress.served_by_batch(experiment, BATCHES_SHOWN)


def _notability(row: ProposalRow) -> tuple[bool, int]:
    return is_flagged(row), sum(evidence["started"] for evidence in row["evidence"].values())


def _setup(experiment_id: int, form: Form) -> ResponseReturnValue:
    experiment = find_experiment(experiment_id)
    design = design_of(experiment)
    return form.render(
        "experiment/setup.html",
        **layout_context(experiment),
        calls=engine_calls(experiment, design),
        reward_curve=design.scale and charts.reward_curve(design.scale, design.has_calendar),
    )
