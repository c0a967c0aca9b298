"""Deleting data on request."""

from app.api.endpoints import ADMINS, endpoint
from app.fields import Id, Input, InstanceKey, ProcessKey
from app.lifecycle import deletion
from app.lifecycle.deletion import Deleted
from app.runtime.process_pool import run_in_pool


class KeyQuery(Input):
    key: InstanceKey


@endpoint("DELETE /processes/{process}/instances", ADMINS)
def delete_instance(process: ProcessKey, query: KeyQuery, actor: str) -> Deleted:
    """Delete one instance.

    The same key is then a new case. Its place in a batch is not given out again.
    """
    return deletion.delete_instance(process, query.key, actor)


@endpoint("DELETE /experiments/{experiment_id}/instances", ADMINS)
def delete_instances(experiment_id: Id, actor: str) -> Deleted:
    """Delete a decided or stopped experiment's instances.

    It goes on routing, and keeps its proposals and audit trail. If the call is cut short, repeat it.
    """
    return run_in_pool(deletion.delete_instances, experiment_id, actor)


@endpoint("DELETE /experiments/{experiment_id}", ADMINS)
def delete_experiment(experiment_id: Id, actor: str) -> Deleted:
    """Delete a decided or stopped experiment with all its data.

    A process that is left without an experiment answers 404. If the call is cut short, repeat it.
    """
    return run_in_pool(deletion.delete_experiment, experiment_id, actor)
