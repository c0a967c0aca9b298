"""The Vowpal Wabbit contextual bandit, trained afresh from the replay in each run."""

import numpy as np
import vowpalwabbit

from app.learning.data.arrays import Floats
from app.learning.data.experience import Experience
from app.learning.data.metric import mid_ranks
from app.learning.data.replay import Replay, draw_by_priority
from app.learning.data.setup import Setup
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.policy.vw_text import INTERACTIONS, ExampleWriter

# The agent weighs an example by one over its probability. Clipping that keeps one rare case from overruling the rest.
OPTIONS = f"--cb_explore_adf {INTERACTIONS} --softmax --lambda 15 -l 0.03 --clip_p 0.1"
EXAMPLES_PER_CELL, FEWEST_EXAMPLES, MOST_EXAMPLES = 8, 160, 4000
OPEN_EXAMPLES, ASKED_PER_RULE = 1000, 20


def train_agent(setup: Setup, effects: Effects, posterior: Posterior, rng: np.random.Generator) -> Floats:
    """The agent's probabilities, segment by variant. A rule gets their mean over its latest cases."""
    rows, cost = _lessons(effects, posterior, rng)
    if rows.attributes is None:
        writer, contexts, asked = ExampleWriter(setup), rows.segment, np.arange(setup.segments)[:, None]
    else:
        latest = [np.flatnonzero(effects.rows.segment == rule)[-ASKED_PER_RULE:] for rule in range(setup.segments)]
        cases = Experience.joined(
            [rows, effects.rows[np.concatenate([np.resize(own, ASKED_PER_RULE) for own in latest])]]
        )
        writer, contexts = ExampleWriter(setup, _ranked(setup, cases)), np.arange(len(rows))
        asked = np.arange(len(rows), len(cases)).reshape(setup.segments, -1)
    bits = max(12, (16 * posterior.mean.size).bit_length()) if rows.attributes is None else 16
    workspace = vowpalwabbit.Workspace(f"{OPTIONS} -b {bits}", quiet=True)
    try:
        for lesson in zip(*(each.tolist() for each in (contexts, rows.variant, cost, rows.probability)), strict=True):
            workspace.learn(writer.served_only(*lesson))
        answers = [[workspace.predict(writer.unlabelled(context)) for context in own] for own in asked.tolist()]
        return np.asarray(np.mean(answers, axis=1), np.float64)
    finally:
        workspace.finish()


def _lessons(effects: Effects, posterior: Posterior, rng: np.random.Generator) -> tuple[Experience, Floats]:
    """The cases that are drawn from the replay, and their costs."""
    replay, residuals = Replay(), effects.contrasts.residuals
    replay.extend(effects.rows)
    rows, latest = replay.contents(), slice(-len(replay), None)
    # A cost leaves out the level of the case's block, so that neither a slow week nor a slow segment teaches anything.
    advantage = (posterior.mean - posterior.mean.mean(axis=1, keepdims=True))[rows.segment, rows.variant]
    cost = -advantage - (residuals.value - effects.blocks.mean(residuals.value))[latest]
    # A case teaches most when it is old enough to judge and ran beside other variants.
    priorities = residuals.revealed[latest] * (1 - rows.probability) + 1e-6
    size = int(np.clip(EXAMPLES_PER_CELL * posterior.mean.size, FEWEST_EXAMPLES, MOST_EXAMPLES))
    drawn = draw_by_priority(priorities, size if rows.attributes is None else OPEN_EXAMPLES, rng)
    return rows[drawn], cost[drawn]


def _ranked(setup: Setup, rows: Experience) -> Floats:
    """The attributes, with each number as its rank from -1 to 1, so that neither its unit nor an outlier matters."""
    assert rows.attributes is not None
    attributes = rows.attributes.copy()
    for values in (attributes[:, index] for index in np.flatnonzero(setup.is_number)):
        known = ~np.isnan(values)
        distinct, ranks = mid_ranks(values[known])
        values[known] = 2 * ranks[np.searchsorted(distinct, values[known])] - 1
    return attributes
