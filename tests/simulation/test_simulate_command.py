import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from app.cli.main import cli
from app.simulation.forecast import FINE_STEPS, Guess
from tests.calendars.test_counting import OFFICE


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hours = np.random.default_rng(0).lognormal(3, 0.5, 300)
    (tmp_path / "history.csv").write_text("duration_hours\n" + "\n".join(map(str, hours)))
    return lambda options: CliRunner().invoke(cli, ["simulate", "history.csv", "--runs", "2", *options.split()])


@pytest.mark.parametrize("faster", [30, -40])
def test_it_forecasts_a_proof_and_a_lower_cost_than_an_even_split(simulate, tmp_path, faster):
    result = simulate(f"--faster {faster} --cases-per-day 20 --batch-size 40 --cases 600")

    lose_least, _, classic = map(int, re.findall(r"Cost +(\d+) cases", result.output))
    assert lose_least < classic
    assert re.search(r"decide_soonest\n.*\n +Proven +after \d+ cases \(\d+ days\)", result.output)
    assert len(ElementTree.parse(tmp_path / "simulation.svg").findall("{*}polyline")) == 3


def test_with_a_deadline_it_says_how_many_are_late(simulate):
    output = simulate("--faster 50 --cases-per-day 200 --cases 200 --batch-size 100 --deadline 30").output

    new, old = map(float, re.search(r"([\d.]+)% of its cases would miss .* ([\d.]+)%", output).groups())
    assert (new, old) == (pytest.approx(1.5, abs=1.5), pytest.approx(21, abs=3))


def test_with_a_calendar_it_counts_working_time_and_forecasts_calendar_days(simulate, tmp_path):
    weekends = "".join(f"2026-06-{day:02} 12:00,2026-06-{day + 3:02} {day // 7 + 11}:00\n" for day in (5, 12, 19))
    (tmp_path / "history.csv").write_text("start,end\n" + weekends)
    calendar = json.dumps(OFFICE, separators=(",", ":"))

    output = simulate(f"--faster 50 --cases-per-day 10 --cases 100 --calendar {calendar}").output

    assert "4 h of working time per case" in output
    assert "the first 100 cases (10 days)" in output


def test_with_shared_capacity_it_plays_windows(simulate, tmp_path):
    output = simulate("--faster 40 --cases-per-day 10 --cases 1600 --batch-size 400 --shared-capacity").output

    assert re.search(r"Windows of 7 d.*\n.*\n +Proven +after (800|1,200|1,600) cases", output)
    assert len(ElementTree.parse(tmp_path / "simulation.svg").findall("{*}polyline")) == 1


def test_a_few_returning_customers_prove_nothing(simulate):
    output = simulate("--faster 60 --cases-per-day 20 --cases 300 --units 4").output

    assert len(re.findall(r"Proven +usually not within", output)) == 2


def test_it_says_so_when_the_horizon_is_too_short(simulate):
    assert "not within 200 cases (10 days)" in simulate("--faster 1 --cases-per-day 20 --cases 200").output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--faster 10", "--cases-per-day"),
        ("--faster 0 --cases-per-day 5", "neither can win"),
        ("--faster 100 --cases-per-day 5", "--faster"),
        ("--faster 10 --calendar {}", "timezone"),
        ("--faster nan --cases-per-day 5", "must be a number"),
        ("--faster 10 --cases-per-day 5 --plot history.csv", "--plot"),
        ("--faster 10 --cases-per-day 5 --plot nowhere/plot.svg", "--plot"),
    ],
)
def test_bad_options_are_refused_with_their_cause(simulate, options, cause):
    result = simulate(options)

    assert result.exit_code == 2
    assert cause in result.output


def test_a_classic_test_of_the_stated_size_finds_the_effect_nine_times_in_ten():
    guess, rng = Guess(np.linspace(100, 300, FINE_STEPS + 1), 0.95, 1, 100), np.random.default_rng(0)
    size = guess.test_size // 2

    old, new = (guess.scale.reward(factor * rng.uniform(100, 300, (1000, size))) for factor in (1, 0.95))

    z = (new.mean(axis=1) - old.mean(axis=1)) / np.sqrt((new.var(axis=1) + old.var(axis=1)) / size)
    assert (z > 1.96).mean() == pytest.approx(0.9, abs=0.03)
