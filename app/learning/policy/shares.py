"""The next batch's shares: most to the likely best, and to the others as much as it takes to know."""

import numpy as np
from scipy.special import ndtr

from app.learning.data.arrays import Bools, Floats, Ints, normalised, ratio
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.inference.guardrails import Guardrails

SHARPNESS = 3  # 1 would be Thompson sampling, which explores more than an experiment lives to profit from.
TOO_EARLY = 0.2  # Shares move only part of the way until this much of the reward's variance is revealed.
FLOOR = 0.002  # Of a segment's traffic, shared by the variants that trail.
CONTROL = 0.25  # The share that the default keeps for the sake of proof.
TRIAL_CASES = 50  # An added variant gets an even share until it has had this many cases.
CLEAR_LEAD = 2.5  # Standard errors. Short of this over the default, a segment's leader could not be recommended.


def hold(setup: Setup, effects: Effects) -> Floats:
    """Per segment, how much of the shares in force to keep because its cases are still too young to tell."""
    return _too_young(setup, effects)[:, setup.challengers].min(axis=1)


def on_trial(setup: Setup, effects: Effects) -> Floats:
    """Per cell, how far an added variant gets an even share because too little is known of it, from 0 to 1."""
    too_few = setup.total(effects.rows).sum(axis=0) < TRIAL_CASES
    trial: Floats = np.maximum(too_few, _too_young(setup, effects)) * (setup.is_added & ~setup.is_retired)
    return trial


def _too_young(setup: Setup, effects: Effects) -> Floats:
    contrasts = effects.contrasts
    # Cases that end before any of the default's may be a variant's lucky few, unless too few others are left to matter.
    by_default = 1 - (1 - contrasts.default_ended) ** 3  # What its ends reveal of an evenly spread reward.
    is_open = (contrasts.effect > 0) & (contrasts.effect < contrasts.at_stake[:, :, setup.default])
    known = np.where(is_open, np.minimum(contrasts.revealed, by_default), contrasts.revealed)
    return (1 - known / TOO_EARLY).clip(0)


def propose_shares(
    setup: Setup,
    agent: Floats,
    effects: Effects,
    posterior: Posterior,
    guardrails: Guardrails,
    verdict: Verdict,
    *,
    needs_control: bool,
    wanted: Floats | None = None,
) -> Floats:
    """`wanted` takes the place of the chances of being best, where these differ between the cases of a segment."""
    flagged, segments = guardrails.flagged, np.arange(setup.segments)
    leader = np.where(flagged, -np.inf, posterior.mean).argmax(axis=1)
    # Cases that are under way will tell their part anyway, so exploring is only for the doubt that they will leave.
    behind = ratio(posterior.lead, np.sqrt(posterior.eventual_variance))[segments, leader]
    promise = ndtr(-behind) ** SHARPNESS
    shares = normalised(agent * (promise if wanted is None else wanted + FLOOR * promise) * ~flagged)
    if setup.goal == "decide_soonest":
        shares = _spread(shares, leader, ~flagged & (behind < 2 * CLEAR_LEAD) & (verdict.winner < 0)[:, None])
    held = hold(setup, effects)[:, None]
    shares = held * setup.in_force + (1 - held) * shares
    if (trial := on_trial(setup, effects) * ~flagged).any():
        even = trial / (~flagged).sum(axis=1, keepdims=True)
        shares = even + (1 - even.sum(axis=1, keepdims=True)) * normalised(shares * (1 - trial) * ~flagged)

    least = (1.5 * effects.recheck / setup.batch_size).clip(FLOOR, 0.5)  # Not every case finds a rival beside it.
    least = np.tile(least / (len(setup.variants) - 1), (setup.segments, 1))
    takes_out = setup.automatic or effects.rows.unit is not None  # Units leave a variant only when it has no share.
    least[flagged] = 0 if takes_out else np.minimum(setup.in_force, FLOOR / (len(setup.variants) - 1))[flagged]
    least[guardrails.retired] = 0
    control = _control(guardrails, behind[:, setup.default], for_proof=needs_control or bool(trial.any()))
    least[:, setup.default] = np.maximum(least[:, setup.default], control * (leader != setup.default))
    return _at_least(shares * ~flagged, least, leader)


def _control(guardrails: Guardrails, lead: Floats, *, for_proof: bool) -> Floats:
    """Per segment, the share that the default keeps while another variant leads. A starved default proves nothing."""
    control = np.where(lead < CLEAR_LEAD, CONTROL / 4, 0).clip(CONTROL * for_proof)
    # The reward knows no deadline and no guarded metric, so nothing else would keep up the comparison that they need.
    for_guardrails = np.select([guardrails.suspect, guardrails.unsettled & ~guardrails.flagged], [0.5, CONTROL])
    return control.clip(for_guardrails.max(axis=1))


def _spread(shares: Floats, leader: Ints, contenders: Bools) -> Floats:
    """For deciding soonest: every proof involves the leader, so it gets most and its rivals share the rest."""
    leads = np.arange(shares.shape[1]) == leader[:, None]
    rivals = contenders & ~leads
    even = normalised(rivals + leads * np.sqrt(rivals.sum(axis=1, keepdims=True)))
    return np.where(rivals.any(axis=1, keepdims=True), even, shares)


def _at_least(shares: Floats, least: Floats, leader: Ints) -> Floats:
    """Raises the shares that lie below `least`, at the cost of those above."""
    above = (shares - least).clip(0)
    above[np.arange(len(above)), leader] += above.sum(axis=1) == 0
    raised = least + (1 - least.sum(axis=1, keepdims=True)) * normalised(above)
    # Shares that need no change keep their very digits, so that a third stays a third.
    return np.where(np.isclose(raised, shares, 0, 1e-12).all(axis=1, keepdims=True), shares, raised)
