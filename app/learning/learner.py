"""One learning run, from instances to advice. docs/method.md walks through it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ContextDecorator
from dataclasses import replace
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

from app.learning.advice import Advice
from app.learning.attributes.discovery import discover
from app.learning.capacity.overtaking import find_overtaking
from app.learning.capacity.whole_office import advise_on_windows
from app.learning.data.arrays import Floats, ratio
from app.learning.data.experience import Experience
from app.learning.data.replay import Replay
from app.learning.data.sample import FairSample
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.contrasts import WITNESSES, Contrasts, fit_contrasts
from app.learning.estimation.effects import Effects, estimate_effects
from app.learning.estimation.posterior import Posterior
from app.learning.estimation.reporting_gaps import discounted, reporting_gaps
from app.learning.inference.guardrails import Guardrails, check_guardrails
from app.learning.inference.verdict import Grounds, judge
from app.learning.later.lookahead import look_ahead
from app.learning.later.step import LaterStep
from app.learning.objective.durations import time_saved
from app.learning.objective.metrics import reward
from app.learning.parameters.parameter import Parameter
from app.learning.parameters.response import explained_by_values, find_responses
from app.learning.parameters.tuning import is_searching, since_tuned, tune
from app.learning.policy.agent import train_agent
from app.learning.policy.shares import propose_shares
from app.learning.report.evidence import gather_evidence
from app.learning.report.explanation import Explainer
from app.learning.report.impact import Interval, mean_effect, time_saved_per_case
from app.learning.report.metrics import metric_evidence, trades
from app.learning.report.progress import gather_progress
from app.learning.report.warnings import find_warnings
from app.learning.stragglers import time_to_wait

# The matrices are small, and on busy cores BLAS threads spend their time waiting for each other.
_on_one_thread: ContextDecorator = ThreadpoolController().wrap(limits=1, user_api="blas")


@_on_one_thread
def advise(
    setup: Setup,
    experience: Iterable[Experience],
    rng: np.random.Generator,
    parameters: Sequence[Parameter] = (),
    later_steps: Sequence[LaterStep] = (),
) -> Advice:
    """`experience` comes in chunks, in the order of routing, and is read once."""
    if setup.shared_capacity:
        return advise_on_windows(setup, experience, partial(advise, rng=rng))
    sample, replay = FairSample(setup), Replay()
    for chunk in experience:
        sample.extend(chunk)
        replay.extend(chunk)
    found, latest = discover(setup, sample.rows, rng), replay.contents()
    if found.setup is not setup:
        sample.recount(found.setup, found.rows)
    setup, all_rows = found.setup, found.rows

    ahead = look_ahead(setup, later_steps, all_rows, latest)
    gaps = reporting_gaps(setup, ahead.rows)
    guardrails = ahead.with_early_faults(check_guardrails(setup, ahead.rows, gaps))
    queue = find_overtaking(setup, latest)
    fair = queue.fair(ahead.rows)
    rows, outdated = ahead.rows[fair], guardrails.outdated[fair]
    responses = find_responses(setup, parameters, rows, rng)
    explained, worth = explained_by_values(setup, responses, rows), reward(setup, rows)
    effects = estimate_effects(setup, rows, worth, explained=explained, outdated=outdated, must_reverse=True)
    effects = discounted(setup, effects, gaps)
    if setup.holdout_since:
        guardrails = guardrails.with_holdout(setup, _fit_reward(setup, _since_decision(setup, effects.rows)))
    as_served, time = Posterior.of(setup, effects.contrasts), _time_saved(setup, effects)
    tunings, posterior = tune(setup, responses, effects, _for_choosing(setup, effects.rows) or as_served)
    posterior = ahead.raise_posterior(setup, posterior)

    grounds = found.grounds(effects, guardrails.may_win, _fit_reward)
    if len(tuned := since_tuned(responses, effects.rows)) < len(effects.rows):
        grounds = Grounds(_fit_reward(setup, tuned))
    changes, provable = int(effects.changed.sum()), _has_all_metrics(setup, all_rows) and queue.allows_proof
    verdict = ahead.lasting(judge(setup, grounds, posterior, guardrails, changes=changes, provable=provable), posterior)
    agent = (
        np.ones(setup.table) if setup.final or not len(effects.rows) else train_agent(setup, effects, posterior, rng)
    )
    has_enough = _has_enough_for_proof(setup, grounds, guardrails, verdict)
    needs_control = (queue.is_suspected or not has_enough) and not is_searching(responses, tunings)
    shares = propose_shares(
        setup, agent, effects, posterior, guardrails, verdict, needs_control=needs_control, wanted=found.wanted
    )

    evidence = gather_evidence(setup, sample, effects, as_served, time)
    metrics = tuple(metric_evidence(setup, effects, index) for index in range(len(setup.metrics)))
    traded = trades(setup, metrics, evidence, guardrails.flags)
    explainer = Explainer(setup, effects, guardrails, verdict, evidence, traded, shares, posterior)
    # The charts and the time saved so far cover every case, also those that the advice has set aside.
    whole = effects if len(effects.rows) == len(all_rows) else Effects.of(setup, all_rows, reward(setup, all_rows))
    so_far = time if whole is effects else _time_saved(setup, whole)
    return Advice(
        rules=found.rules,
        allocation=shares,
        verdict=verdict,
        time_saved=time_saved_per_case(setup, time, verdict, sample.started),
        realised=_realised(setup, all_rows, sample.started) if setup.holdout_since else None,
        explanations=[
            explainer.explain(segment) + ahead.remark(segment) + queue.remark() for segment in range(setup.segments)
        ],
        evidence=evidence,
        flags=guardrails.flags,
        warnings=find_warnings(setup, latest, gaps) + queue.warnings(),
        progress=gather_progress(setup, whole, evidence, so_far.mean),
        tunings=tunings,
        metrics=metrics,
        trades=traded,
    )


def advise_in_cool_off(
    setup: Setup,
    experience: Iterable[Experience],
    rng: np.random.Generator,
    parameters: Sequence[Parameter] = (),
    later_steps: Sequence[LaterStep] = (),
) -> tuple[Advice, float]:
    """The advice as things stand, and about how many seconds it will take until no running case can change it."""
    sample, seed = FairSample(setup), rng.integers(2**32)

    def sampled() -> Iterator[Experience]:
        for chunk in experience:
            sample.extend(chunk)
            yield chunk

    def verdict(setup: Setup, rows: Experience) -> Verdict:
        return advise(setup, [rows], np.random.default_rng(seed), parameters, later_steps).verdict

    advice = advise(setup, sampled(), rng, parameters, later_steps)
    return advice, time_to_wait(setup, sample.rows, advice, verdict)


def _for_choosing(setup: Setup, rows: Experience) -> Posterior | None:
    """After a variant was added. Two challengers that run side by side can be ranked even if the default is starved."""
    return Posterior.of(setup, _fit_reward(replace(setup, chained=True), rows)) if setup.joined(rows).any() else None


def _has_enough_for_proof(setup: Setup, grounds: Grounds, guardrails: Guardrails, verdict: Verdict) -> bool:
    """An added variant that is recommended needs its own comparison with the default, whatever was proven before."""
    newcomers = np.equal(verdict.recommended[:, None], np.arange(len(setup.variants))) & setup.is_added
    if newcomers.any():
        return grounds.promise_a_proof(setup, newcomers)
    return verdict.proven or grounds.promise_a_proof(setup, ~guardrails.flagged)


def _since_decision(setup: Setup, rows: Experience) -> Experience:
    return rows[rows.batch >= (setup.holdout_since or 0)]


def _realised(setup: Setup, sampled: Experience, started: Floats) -> Interval | None:
    """Only the cases since the decision count, so that the luck which made a variant win does not."""
    rows = _since_decision(setup, sampled)
    effects = Effects.of(setup, rows, reward(setup, rows))
    beside_others = effects.contrasts.residuals.settled & (effects.blocks.own_share(setup, rows) < 1)
    if np.count_nonzero(beside_others & (rows.variant == setup.default)) < WITNESSES:
        return None
    served = setup.total(rows) * ratio(started, setup.total(sampled))
    return mean_effect(setup, _time_saved(setup, effects), served / served.sum())


def _fit_reward(setup: Setup, rows: Experience) -> Contrasts:
    return discounted(setup, Effects.of(setup, rows, reward(setup, rows)), reporting_gaps(setup, rows)).contrasts


def _time_saved(setup: Setup, effects: Effects) -> Posterior:
    return Posterior.of(setup, fit_contrasts(setup, effects.rows, effects.blocks, time_saved(setup.scale)))


def _has_all_metrics(setup: Setup, rows: Experience) -> bool:
    """Nothing can be proven of a reward while a part of it has never been reported."""
    never_reported = np.isnan(rows.reports(len(setup.metrics))).all(axis=0)
    return not any(metric.share and missing for metric, missing in zip(setup.metrics, never_reported, strict=True))
