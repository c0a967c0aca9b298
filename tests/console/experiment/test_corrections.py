import pytest


@pytest.fixture
def experiment(api):
    experiment = api.create(metrics={"cost": {"better": "lower"}})
    api.approve(experiment)
    api.play(70, lambda _: 150)
    return experiment


def test_an_admin_corrects_one_instance_in_a_time_zone_and_a_viewer_reads_it(api, admin, viewer, experiment):
    admin.open(f"/experiments/{experiment}/instances").follow("case-69")
    typed = {"ended_at": "2000-01-01T00:59", "zone": "Europe/Berlin", "metrics.cost": "3", "comment": "<b>A typo"}

    assert "before the start" in admin.press("Save the correction", typed, status=422).error_beside("ended_at")
    admin.press("Save the correction", {"ended_at": "2000-01-01T01:05"})

    [stored] = api.get("/processes/loans/instances?key=case-69")["items"]
    assert (stored["ended_at"], stored["metrics"]) == ("2000-01-01T00:05:00Z", {"cost": 3})
    viewer.open(f"/experiments/{experiment}/activity/audit").follow("Corrected case-69")
    assert "<b>A typo" in viewer.text
    assert "Undo" not in viewer.text
    assert "Save the correction" not in viewer.follow("case-69").text


def test_an_admin_sees_the_count_before_a_span_is_voided_and_can_undo_it(api, admin, experiment):
    def void():
        return api.get(f"/experiments/{experiment}")["counts"]["void"]

    admin.open(f"/experiments/{experiment}/instances").follow("Correct many")
    assert "Give either keys" in admin.press("Count them", status=422).text

    admin.press("Count them", {"started_from": "2000-01-01T00:01", "started_before": "2000-01-01T00:02"})
    assert (admin.texts("//h2"), void()) == (["Mark 10 instances as void?"], 0)
    assert admin.press("Go back").value("started_from") == "2000-01-01T00:01"

    admin.press("Count them").press("Mark 10 instances as void")
    assert void() == len(admin.texts("//tbody/tr")) == 10
    admin.press("Undo this correction")
    assert void() == 0


def test_an_admin_reopens_a_list_of_keys(api, admin, experiment):
    admin.open(f"/experiments/{experiment}/corrections/new")

    admin.press("Count them", {"keys": "case-1\r\nnobody", "outcome": "running"}, status=422)
    assert "“nobody”" in admin.error_beside("keys")
    admin.press("Count them", {"keys": "case-1\r\n\r\n case-2 "}).press("Reopen 2 instances")

    assert api.get(f"/experiments/{experiment}")["counts"]["running"] == 2
