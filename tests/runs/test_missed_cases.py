import pytest

from app.runs.schedule import learn_if_news
from app.runtime import now


@pytest.fixture
def experiment(api):
    experiment = api.create(context={"customer": {"values": ["public", "gov"]}})
    api.approve(experiment)
    return experiment


def send(api, count, customer="gov", first=0):
    api.play(count, lambda _: 150, first=first, context=lambda _: {"customer": customer})


def warnings(proposal):
    return [each for each in proposal["warnings"] if "teach nothing" in each]


def test_a_few_missed_cases_are_no_cause_for_a_warning(api, experiment):
    send(api, 110)
    send(api, 5, "alien", first=110)

    assert warnings(api.learn(experiment)) == []


def test_many_cases_that_fit_no_segment_are_warned_of_until_that_is_mended(api, experiment):
    send(api, 60)
    send(api, 40, "alien", first=60)

    [warning] = warnings(api.learn(experiment))
    assert warning.startswith("40 of the latest 100 cases (40%) fit no segment")

    for first in (100, 200):
        api.approve(experiment)
        send(api, 100, first=first)
        latest = api.learn(experiment)
    assert warnings(latest) == []


def test_many_cases_between_batches_are_warned_of(api, experiment):
    send(api, 400)

    [warning] = warnings(api.learn(experiment))
    assert warning.startswith("300 of the latest 400 cases (75%) arrived while no batch was open")


def test_the_scheduler_warns_once_when_no_case_at_all_fits_a_segment(api, app, experiment):
    runs = []
    for first in (0, 50):
        send(api, 50, "alien", first=first)
        with app.app_context():
            runs.append(learn_if_news(experiment, now()))

    assert [bool(run) for run in runs] == [True, False]
    assert "fit no segment" in warnings(api.proposal(experiment))[0]
