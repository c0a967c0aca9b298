"""The operator's BPM engines, and an experiment's dealings with its engine."""

from typing import TypedDict

from flask import Response

from app.api.endpoints import ADMINS, VIEWERS, endpoint
from app.api.model_files import DOWNLOAD, UPLOAD, uploaded_model
from app.bpmn.document import MAX_BYTES
from app.engine_sync import connections, versions
from app.engine_sync.connections import EngineView
from app.engine_sync.diagnosis import Diagnosis, diagnose
from app.engine_sync.history_import import HistoryImport, import_history
from app.engine_sync.starting import SendAgain, send_again
from app.engine_sync.status import EngineStatus, engine_status
from app.engine_sync.versions import ForVariant, VersionView
from app.engine_sync.wrapping import WrapperOptions, wrapper_file
from app.experiments.history_uploads import HistoryReport, history_report
from app.fields import Id, Name
from app.paging import Page, PageQuery
from app.routing import start_outbox
from app.routing.start_outbox import StartView
from app.web.responses import model_response


class Sent(TypedDict):
    """`engine_instance_id` is null if the start is still not settled."""

    key: str
    engine_instance_id: str | None


@endpoint("GET /engines", VIEWERS)
def list_engines() -> Page[EngineView]:
    """List the engines in the settings, and how the latest call to each went."""
    return {"items": connections.list_engines(), "next": None}


@endpoint("POST /engines/{engine}/check", ADMINS)
def check_engine(engine: Name) -> Diagnosis:
    """Try an engine's connection, clock, permissions, history and definitions now."""
    return diagnose(engine)


@endpoint("POST /engines/{engine}/histories", ADMINS, 201, returns=HistoryReport)
def import_engine_history(engine: Name, body: HistoryImport) -> dict[str, object]:
    """Make a history from the engine's own records."""
    return history_report(import_history(engine, body)).model_dump()


@endpoint("GET /experiments/{experiment_id}/engine", VIEWERS)
def get_engine_status(experiment_id: Id) -> EngineStatus:
    """Read an experiment's pinned versions, latest collection and unsettled starts."""
    return engine_status(experiment_id)


@endpoint(
    "PUT /experiments/{experiment_id}/bpmn",
    ADMINS,
    max_bytes=MAX_BYTES,
    spans_processes=True,  # A model can replace any definition in the engine, and run scripts there.
    openapi=UPLOAD,
)
def deploy_variant(experiment_id: Id, query: ForVariant, actor: str) -> VersionView:
    """Deploy a variant's BPMN file, and pin the variant to the new version."""
    return versions.deploy_variant(experiment_id, query.variant, uploaded_model().read(), actor)


@endpoint("GET /experiments/{experiment_id}/bpmn", VIEWERS, openapi=DOWNLOAD)
def download_variant(experiment_id: Id, query: ForVariant) -> Response:
    """Download the BPMN file that was deployed for a variant."""
    return model_response(*versions.deployed_model(experiment_id, query.variant))


@endpoint("GET /experiments/{experiment_id}/wrapper", VIEWERS, openapi=DOWNLOAD)
def download_wrapper(experiment_id: Id, query: WrapperOptions) -> Response:
    """Download the wrapper model, in which the experiment's cases start."""
    return model_response(*wrapper_file(experiment_id, query))


@endpoint("GET /experiments/{experiment_id}/engine-starts", VIEWERS)
def list_engine_starts(experiment_id: Id, query: PageQuery) -> Page[StartView]:
    """List the starts that are waiting, unknown or refused."""
    return start_outbox.list_starts(experiment_id, query)


@endpoint("POST /experiments/{experiment_id}/engine-starts/send-again", ADMINS)
def send_start_again(experiment_id: Id, body: SendAgain, actor: str) -> Sent:
    """Send an unknown or refused start again, once you have made sure that the engine has no such instance."""
    return {"key": body.key, "engine_instance_id": send_again(experiment_id, body.key, actor)}
