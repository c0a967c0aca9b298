"""Experiments and their records."""

from app.accounts.tokens import Caller
from app.api.endpoints import ADMINS, MEGABYTE, VIEWERS, endpoint
from app.api.reach import experiments_within
from app.experiments.settings import NewExperiment, SettingsChange, Variant
from app.experiments.store import find_experiment
from app.fields import Id, Input, Name, ProcessKey, Time
from app.lifecycle import creation, decisions, transitions, variants
from app.lifecycle.decisions import Decision
from app.paging import Page, PageQuery
from app.proposals.approvals import Remark
from app.reporting import experiments, records
from app.reporting.experiments import ExperimentView, experiment_view
from app.reporting.records import AuditView, PolicyView, RunResult, RunView
from app.runs.on_request import learn_on_request
from app.webhooks import deliveries


class RunRequest(Input):
    """`as_of` is the moment that the run treats as the present. It cannot lie in the future. Default: now."""

    as_of: Time | None = None


@endpoint("POST /processes/{process}/experiments", ADMINS, 201, max_bytes=32 * MEGABYTE)
def create_experiment(process: ProcessKey, body: NewExperiment, actor: str) -> ExperimentView:
    """Create an experiment, and its process if that is new."""
    return experiment_view(creation.create_experiment(process, body, actor))


@endpoint("GET /processes/{process}/experiments", VIEWERS)
def list_process_experiments(process: ProcessKey, query: PageQuery) -> Page[ExperimentView]:
    """List a process's experiments."""
    return experiments.list_process_experiments(query, process)


@endpoint("GET /experiments", VIEWERS)
def list_experiments(query: PageQuery, caller: Caller) -> Page[ExperimentView]:
    """List all experiments, or those of the processes to which the token is limited."""
    return experiments.list_experiments(query, experiments_within(caller))


@endpoint("GET /experiments/{experiment_id}", VIEWERS)
def get_experiment(experiment_id: Id) -> ExperimentView:
    """Read an experiment's state, settings and counts."""
    return experiment_view(find_experiment(experiment_id))


@endpoint("PATCH /experiments/{experiment_id}", ADMINS)
def change_settings(experiment_id: Id, body: SettingsChange, actor: str) -> ExperimentView:
    """Change an open experiment's name, batch size, approval, goal or cost per day."""
    return experiment_view(transitions.change_settings(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/variants", ADMINS, 201)
def add_variant(experiment_id: Id, body: Variant, actor: str) -> ExperimentView:
    """Add a variant to a running experiment. The next proposal gives it traffic."""
    return experiment_view(variants.add_variant(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/variants/{key}/retire", ADMINS)
def retire_variant(experiment_id: Id, key: Name, body: Remark, actor: str) -> ExperimentView:
    """Give a variant no new case and never propose it again. Its share moves to the default at once."""
    return experiment_view(variants.retire_variant(experiment_id, key, body, actor))


@endpoint("POST /experiments/{experiment_id}/cool-off", ADMINS)
def cool_off(experiment_id: Id, body: Remark, actor: str) -> ExperimentView:
    """End the batches, and write the final proposal once the running instances can no longer change it."""
    return experiment_view(transitions.cool_off(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/resume", ADMINS)
def resume(experiment_id: Id, body: Remark, actor: str) -> ExperimentView:
    """Call off the cool-off."""
    return experiment_view(transitions.resume(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/stop", ADMINS)
def stop(experiment_id: Id, body: Remark, actor: str) -> ExperimentView:
    """Serve the default variant from now on, for good."""
    return experiment_view(transitions.stop(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/decision", ADMINS, max_bytes=8 * MEGABYTE)
def decide(experiment_id: Id, body: Decision, actor: str) -> ExperimentView:
    """Decide each segment's winner in cool-off, or change the decision while it is served.

    It gets 409 if `proposal_id` is given and is no longer the experiment's latest proposal.
    """
    return experiment_view(decisions.decide(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/rollback", ADMINS)
def roll_back(experiment_id: Id, body: Remark, actor: str) -> ExperimentView:
    """Serve the default variant again, at once. The experiment stays decided, so another decision can follow."""
    return experiment_view(decisions.roll_back(experiment_id, body, actor))


@endpoint("POST /experiments/{experiment_id}/learning-runs", ADMINS, 201)
def run_learning(experiment_id: Id, body: RunRequest, actor: str) -> RunResult:
    """Learn now, and answer when the run is done. After a decision, this works while that decision is served."""
    return records.run_result(learn_on_request(experiment_id, body.as_of, actor))


@endpoint("GET /experiments/{experiment_id}/learning-runs", VIEWERS)
def list_runs(experiment_id: Id, query: PageQuery) -> Page[RunView]:
    """List learning runs, failed ones too."""
    return records.list_runs(experiment_id, query)


@endpoint("GET /experiments/{experiment_id}/batch-policies", VIEWERS)
def list_policies(experiment_id: Id, query: PageQuery) -> Page[PolicyView]:
    """List approved batch policies."""
    return records.list_policies(experiment_id, query)


@endpoint("GET /experiments/{experiment_id}/webhook-deliveries", VIEWERS)
def list_deliveries(experiment_id: Id, query: PageQuery) -> Page[deliveries.DeliveryView]:
    """List webhook messages, and how their delivery went."""
    return deliveries.list_deliveries(experiment_id, query)


@endpoint("GET /experiments/{experiment_id}/audit", VIEWERS)
def list_audit(experiment_id: Id, query: PageQuery) -> Page[AuditView]:
    """Read the audit trail."""
    return records.list_audit(experiment_id, query)
