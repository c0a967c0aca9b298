from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.console.shared.charts import Chart, Label
from app.console.shared.formats import percent, roughly
from app.reporting import instance_search
from app.runs.lease import leased_run
from app.runtime import now
from tests.console.visitors import CUSTOMERS, learned_experiment
from tests.support.api import at

TABS = ("", "/instances", "/setup", "/report", *(f"/activity/{k}" for k in ("audit", "proposals", "runs", "webhooks")))


def keys(visitor):
    return visitor.texts("//tbody//th")


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([], "Batch 1 is full"),
        (["cool-off"], "Cooling off"),
        (["cool-off", "learning-runs"], "The final proposal is ready"),
        (["cool-off", "resume"], "Between batches"),
        (["cool-off", "learning-runs", "decision"], "Each segment gets its winner"),
        (["cool-off", "learning-runs", "decision", "stop"], "Every case gets “old”"),
    ],
)
def test_every_page_shows_in_every_state(viewer, api, moves, words):
    experiment = learned_experiment(api)
    for move in moves:
        api.post(f"/experiments/{experiment}/{move}")

    for path in ("/", "/proposals/1", "/proposals/2", *(f"/experiments/{experiment}{tab}" for tab in TABS)):
        viewer.open(path)

    assert words in viewer.open(f"/experiments/{experiment}").text
    assert len(viewer.page.xpath("//*[contains(@class, 'plot')]/svg")) == 3


def test_an_experiment_that_still_observes_can_be_read_stopped_and_deleted(admin, api):
    experiment = api.create(history={"observe": 10})
    api.route("first")
    for tab in TABS:
        assert admin.open(f"/experiments/{experiment}{tab}").texts("//*[@id='tabs']//a")[-1] == "Stop"

    admin.follow("Stop").press("Stop the experiment", {"comment": "Wrong process."})
    assert "Wrong process." in admin.follow("Report").text

    admin.follow("Setup").follow("Delete").press("Delete for good")
    api.get(f"/experiments/{experiment}", status=404)


def test_a_segment_has_its_own_chart_of_shares(viewer, api):
    experiment = learned_experiment(api)
    rows = [
        {"segment": {"customer": c}, "probabilities": {"old": p, "new": 1 - p}}
        for c, p in (("public", 1), ("gov", 0.25))
    ]
    api.approve(experiment, allocation=rows)

    viewer.open(f"/experiments/{experiment}").press("Show", {"segment": "1"})

    assert viewer.texts("//*[@class='column']/title")[-2:] == ["Batch 2, old: 25%", "Batch 2, new: 75%"]


def test_overdue_instances_are_counted_and_paged_oldest_first(viewer, api):
    experiment = api.create()
    api.bulk("instances", [{"key": f"late-{n}", "started_at": at(-(n // 3))} for n in range(60)])
    api.complete("late-0")
    api.route("fresh")

    first = keys(viewer.open(f"/experiments/{experiment}").follow("59"))
    second = keys(viewer.follow("Next page"))

    assert (first[0], len(first)) == ("late-57", 50)
    assert sorted(first + second) == sorted(f"late-{n}" for n in range(1, 60))


def test_a_whole_key_is_always_found_and_a_part_among_recent_ones(viewer, api, monkeypatch):
    monkeypatch.setattr(instance_search, "RECENTLY", 3)
    experiment = api.create()
    api.bulk("instances", [{"key": key} for key in ("order-1", "order-2", "Order-10", "50%", "other")])
    viewer.open(f"/experiments/{experiment}/instances")

    assert keys(viewer.press("Find", {"key": " order-1 "})) == ["order-1", "Order-10"]
    assert keys(viewer.press("Find", {"key": "%"})) == ["50%"]


def test_unknown_context_values_are_listed(viewer, api):
    experiment = api.create(context=CUSTOMERS)
    contexts = [{"customer": "charity"}, {"customer": "charity"}, {}, {"customer": "gov"}]
    api.bulk("instances", [{"key": str(n), "context": context} for n, context in enumerate(contexts)])

    viewer.open(f"/experiments/{experiment}")

    assert viewer.texts("//tbody/tr/*") == ["customer", "“charity”", "2", "customer", "Missing", "1"]
    assert keys(viewer.follow("See the cases")) == ["2", "1", "0"]


def test_a_failed_run_shows_until_one_succeeds(app, viewer, api):
    experiment = api.create()
    with app.app_context(), pytest.raises(MemoryError), leased_run(experiment, now(), "scheduler"):
        raise MemoryError("no room")

    assert "Learning failed" in viewer.open("/").text
    assert "MemoryError: no room" in viewer.open(f"/experiments/{experiment}").follow("See the runs").text
    api.learn(experiment)
    assert "Learning failed" not in viewer.open("/").text


def test_settings_can_be_changed(admin, api):
    experiment = api.create()

    admin.open(f"/experiments/{experiment}/setup").press("Save", {"batch_size": "0"}, status=422)
    admin.press("Save", {"batch_size": "250"})

    assert "Changed batch size from 100 to 250" in admin.follow("Activity").text


def test_every_export_downloads(viewer, api):
    viewer.open(f"/experiments/{learned_experiment(api)}/report")

    files = [
        viewer.client.get(url, buffered=True) for url in viewer.page.xpath("//*[contains(@class, 'exports')]/a/@href")
    ]

    assert [len(file.text) > 300 and "attachment" in file.headers["Content-Disposition"] for file in files] == [
        True
    ] * 4


@given(st.lists(st.floats(0, 100), min_size=1, max_size=20))
def test_chart_labels_never_overlap_or_leave_the_plot(places):
    chart = Chart("", [], [], labels=[Label(y, look, "") for look, y in enumerate(places)])

    spaced = [label.y for label in chart.spaced_labels]

    assert all((lower - upper) * chart.height / 100 > 14.9 for upper, lower in pairwise(spaced))
    assert spaced[0] >= 0 and spaced[-1] <= 100


def test_figures_claim_no_more_than_is_so():
    assert [percent(share) for share in (0, 1e-9, 0.006, 0.5, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        "0.6%",
        "50%",
        ">99.9%",
        "100%",
    ]
    assert roughly(-3.6e-13) == "–"
    assert [roughly(seconds).split() for seconds in (-71280, 111600)] == [["20", "h"], ["1", "d", "7", "h"]]
