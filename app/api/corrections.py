"""Correcting instances."""

from typing import Annotated

from pydantic import Field, SkipValidation

from app.api.deletion import KeyQuery
from app.api.endpoints import ADMINS, MEGABYTE, VIEWERS, endpoint
from app.api.instances import MAX_BULK_ITEMS, BulkResults, answer_each
from app.fields import Id, ProcessKey
from app.lifecycle import corrections
from app.lifecycle.corrections import Corrected, KeyedChange, RemarkedChange, Selection
from app.paging import Page
from app.proposals.approvals import Remark
from app.reporting import corrections as records
from app.reporting.corrections import CorrectionQuery, CorrectionView
from app.routing.instances import InstanceView
from app.runtime.process_pool import run_in_pool


class BulkChanges(Remark):
    instances: Annotated[list[SkipValidation[KeyedChange]], Field(max_length=MAX_BULK_ITEMS)]


@endpoint("PATCH /processes/{process}/instances", ADMINS)
def correct_instance(process: ProcessKey, query: KeyQuery, body: RemarkedChange, actor: str) -> InstanceView:
    """Correct one instance, or reopen it with a null `outcome`.

    Its later steps follow, and the engine's later reports do not undo it.
    """
    return corrections.correct_instance(process, query.key, body, actor)


@endpoint("PATCH /processes/{process}/instances/bulk", ADMINS, max_bytes=8 * MEGABYTE)
def correct_instances(process: ProcessKey, body: BulkChanges, actor: str) -> BulkResults:
    """Correct up to 1,000 instances, each in its own way. A bad item does not hold up the others."""
    return answer_each(
        KeyedChange, body.instances, lambda valid: corrections.correct_instances(process, valid, body.comment, actor)
    )


@endpoint("PATCH /experiments/{experiment_id}/instances", ADMINS, max_bytes=8 * MEGABYTE)
def correct_selection(experiment_id: Id, body: Selection, actor: str) -> Corrected:
    """Give many instances one outcome, such as `void` to all that started during an outage.

    Routing goes on meanwhile. If the call is cut short, repeat it.
    """
    return run_in_pool(corrections.correct_selection, experiment_id, body, actor)


@endpoint("GET /experiments/{experiment_id}/corrections", VIEWERS)
def list_corrections(experiment_id: Id, query: CorrectionQuery) -> Page[CorrectionView]:
    """List corrected instances, each as it was before and after."""
    return records.list_corrections(experiment_id, query)


@endpoint("POST /experiments/{experiment_id}/corrections/{audit_id}/undo", ADMINS)
def undo_correction(experiment_id: Id, audit_id: Id, body: Remark, actor: str) -> Corrected:
    """Undo a correction. Instances that have changed again since then stay as they are."""
    return run_in_pool(corrections.undo_correction, experiment_id, audit_id, body, actor)
