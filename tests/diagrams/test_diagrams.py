"""Diagrams through the API."""

from models import Diagram, db
from tests.bpmn.files import chain

OLD, NEW = chain("Check", "Call", "Pay"), chain("Check", "Pay")


def upload(api, variant, content, experiment=1):
    return api.upload("PUT", f"/experiments/{experiment}/diagram?variant={variant}", content)


def diagram_entries(api):
    entries = api.get("/experiments/1/audit")["items"]
    return [(each["action"], each["details"].get("replaced")) for each in entries if "diagram" in each["action"]]


def test_a_variant_is_compared_once_the_default_has_a_diagram_too(api):
    api.create()

    assert upload(api, "new", NEW).json["changes"] is None
    upload(api, "old", OLD)

    old, new = api.get("/experiments/1/diagrams")["items"]
    assert (old["variant"], old["steps"], old["changes"]) == ("old", 3, None)
    assert new["changes"] == [
        {
            "change": "removed",
            "subject": "step",
            "text": "Removed the user task “Call”, after “Check” and before “Pay”.",
            "default_id": "step1",
            "variant_id": None,
        }
    ]
    assert api.send("GET", "/experiments/1/diagram?variant=new").data == NEW


def test_replacing_and_removing_take_effect_and_are_audited(api):
    api.create()
    upload(api, "old", OLD)
    assert upload(api, "new", NEW).json["changes"]

    for _ in range(2):
        assert upload(api, "new", OLD).json["changes"] == []
    api.call("DELETE", "/experiments/1/diagram?variant=old")

    assert [each["changes"] for each in api.get("/experiments/1/diagrams")["items"]] == [None]
    api.call("DELETE", "/experiments/1/diagram?variant=old", status=404)
    assert diagram_entries(api) == [
        ("diagram_removed", None),
        ("diagram_stored", True),
        ("diagram_stored", False),
        ("diagram_stored", False),
    ]


def test_a_refused_upload_leaves_the_stored_diagram(api):
    api.create()
    upload(api, "new", NEW)

    replies = upload(api, "new", NEW[:200]), upload(api, "new", b" " * 2**23), upload(api, "other", NEW)

    assert [reply.status_code for reply in replies] == [422, 413, 404]
    api.post("/experiments/1/diagram/fetch?variant=new", status=409)
    assert api.send("GET", "/experiments/1/diagram?variant=new").data == NEW


def test_diagrams_go_with_their_experiment(api, app):
    api.create()
    assert upload(api, "new", NEW).status_code == 200
    api.post("/experiments/1/stop")

    api.call("DELETE", "/experiments/1")

    with app.app_context():
        assert db.session.query(Diagram).count() == 0
