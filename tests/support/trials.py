"""Small made-up experiments for the learner's tests. Durations are hours unless they say otherwise."""

import numpy as np

from app.learning.data.experience import Experience, Status
from app.learning.data.scale import RewardScale, history_quantiles
from app.learning.data.setup import Setup
from app.learning.learner import advise
from app.learning.report.what_if import expected_reward
from app.simulation.process import Behaviour, Process, lognormal
from app.simulation.trial import Trial

HOUR = 3600


def takes(hours, spread=0.5, **fate):
    return Behaviour(lognormal(hours * HOUR, spread), **fate)


def scale_of(behaviour):
    return RewardScale(history_quantiles(behaviour.durations(np.random.default_rng(0), 2000), 20))


SCALE = scale_of(takes(1))
SETUP = Setup(("current", "new"), 0, (), SCALE)


def advice_on(rows, setup=SETUP, **building_on):
    return advise(setup, [rows], np.random.default_rng(0), **building_on)


def what_if(advice, shares):
    found = advice.evidence
    return expected_reward(shares, found.started, found.mean_reward, found.reward_low, found.reward_high)


def trial_of(*segments, cases=1000, seed=0, per_hour=40, traffic=(), shape=(), changes=None, **setup):
    return Trial(Process(segments, HOUR / per_hour, traffic, shape, changes or {}), cases, seed, **setup)


def evenly(trial):
    """Serves all of the trial's cases on an even split."""
    trial.serve(trial.setup.in_force, trial.cases)
    return trial


def instances(variant, duration, age=1000 * HOUR, segment=0, probability=0.5, failed=False, batch=1):
    """Experience from each instance's true duration in seconds; any argument may be one value for all."""
    variant, duration, age, segment, probability, failed = np.broadcast_arrays(
        variant, duration, age, segment, probability, failed
    )
    return Experience(
        segment=segment.astype(np.int64),
        variant=variant.astype(np.int64),
        probability=probability.astype(float),
        batch=np.broadcast_to(batch, len(variant)),
        age=age.astype(float),
        duration=np.minimum(duration, age).astype(float),
        status=np.where(duration > age, Status.RUNNING, np.where(failed, Status.FAILED, Status.COMPLETED)),
    )
