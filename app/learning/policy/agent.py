"""The Vowpal Wabbit contextual bandit, trained afresh from the replay in each run."""

import numpy as np
import vowpalwabbit

from app.learning.data.arrays import Floats
from app.learning.data.replay import Replay, draw_by_priority
from app.learning.data.setup import Setup
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.policy.vw_text import INTERACTIONS, ExampleWriter

# The agent weighs an example by one over its probability. Clipping that keeps one rare case from overruling the rest.
OPTIONS = f"--cb_explore_adf {INTERACTIONS} --softmax --lambda 15 -l 0.03 --clip_p 0.1"
EXAMPLES_PER_CELL, FEWEST_EXAMPLES, MOST_EXAMPLES = 8, 160, 4000


def train_agent(setup: Setup, effects: Effects, posterior: Posterior, rng: np.random.Generator) -> Floats:
    """The agent's probabilities, segment by variant."""
    writer, bits = ExampleWriter(setup), max(12, (16 * posterior.mean.size).bit_length())
    workspace = vowpalwabbit.Workspace(f"{OPTIONS} -b {bits}", quiet=True)
    try:
        for lesson in _lessons(setup, effects, posterior, rng):
            workspace.learn(writer.served_only(*lesson))
        return np.array([workspace.predict(writer.unlabelled(segment)) for segment in range(setup.segments)])
    finally:
        workspace.finish()


def _lessons(
    setup: Setup, effects: Effects, posterior: Posterior, rng: np.random.Generator
) -> list[tuple[int, int, float, float]]:
    """The segment, variant, cost and served probability of each example."""
    replay, residuals = Replay(), effects.contrasts.residuals
    replay.extend(effects.rows)
    rows, latest = replay.contents(), slice(-len(replay), None)
    # A cost leaves out the level of the case's block, so that neither a slow week nor a slow segment teaches anything.
    advantage = (posterior.mean - posterior.mean.mean(axis=1, keepdims=True))[rows.segment, rows.variant]
    cost = -advantage - (residuals.value - effects.blocks.mean(residuals.value))[latest]
    # A case teaches most when it is old enough to judge and ran beside other variants.
    priorities = residuals.revealed[latest] * (1 - rows.probability) + 1e-6
    size = int(np.clip(EXAMPLES_PER_CELL * posterior.mean.size, FEWEST_EXAMPLES, MOST_EXAMPLES))
    drawn = draw_by_priority(priorities, size, rng)
    columns = (rows.segment, rows.variant, cost, rows.probability)
    return list(zip(*(column[drawn].tolist() for column in columns), strict=True))
