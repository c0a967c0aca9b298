"""One learning run, from instances to advice. docs/method.md walks through it."""

from collections.abc import Iterable, Sequence
from contextlib import ContextDecorator
from functools import partial

import numpy as np
from threadpoolctl import ThreadpoolController

from app.learning.advice import Advice
from app.learning.attributes.discovery import discover
from app.learning.capacity.overtaking import find_overtaking
from app.learning.capacity.whole_office import advise_on_windows
from app.learning.data.experience import Experience
from app.learning.data.replay import Replay
from app.learning.data.sample import FairSample
from app.learning.data.setup import Setup
from app.learning.estimation.contrasts import Contrasts, fit_contrasts
from app.learning.estimation.effects import Effects, estimate_effects
from app.learning.estimation.posterior import Posterior
from app.learning.estimation.reporting_gaps import discounted, reporting_gaps
from app.learning.inference.guardrails import check_guardrails
from app.learning.inference.verdict import Grounds, judge
from app.learning.later.lookahead import look_ahead
from app.learning.later.step import LaterStep
from app.learning.objective.durations import time_saved
from app.learning.objective.metrics import reward
from app.learning.parameters.parameter import Parameter
from app.learning.parameters.response import explained_by_values, find_responses
from app.learning.parameters.tuning import is_searching, since_tuned, tune
from app.learning.policy.agent import train_agent
from app.learning.policy.shares import hold, propose_shares
from app.learning.report.evidence import gather_evidence
from app.learning.report.explanation import Explainer
from app.learning.report.impact import time_saved_per_case
from app.learning.report.metrics import metric_evidence, trades
from app.learning.report.progress import gather_progress
from app.learning.report.warnings import find_warnings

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
    as_served, time = Posterior.of(setup, effects.contrasts), _time_saved(setup, effects)
    tunings, posterior = tune(setup, responses, effects, as_served)
    posterior = ahead.raise_posterior(setup, posterior)

    grounds = found.grounds(effects, guardrails.may_win, _fit_reward)
    if len(tuned := since_tuned(responses, effects.rows)) < len(effects.rows):
        grounds = Grounds(_fit_reward(setup, tuned))
    changes, provable = int(effects.changed.sum()), _has_all_metrics(setup, all_rows) and queue.allows_proof
    verdict = ahead.lasting(judge(setup, grounds, posterior, guardrails, changes=changes, provable=provable), posterior)
    agent = train_agent(setup, effects, posterior, rng) if len(effects.rows) else np.ones(setup.table)
    has_enough = verdict.proven or grounds.promise_a_proof(setup, ~guardrails.flagged)
    needs_control = (queue.is_suspected or not has_enough) and not is_searching(responses, tunings)
    shares = propose_shares(
        setup, agent, effects, posterior, guardrails, verdict, needs_control=needs_control, wanted=found.wanted
    )

    evidence = gather_evidence(setup, sample, effects, as_served, time)
    metrics = tuple(metric_evidence(setup, effects, index) for index in range(len(setup.metrics)))
    traded = trades(setup, metrics, evidence, guardrails.flags)
    held, chance = hold(setup, effects), posterior.chance_of_best(setup, guardrails.may_win)
    explainer = Explainer(setup, effects, guardrails, verdict, evidence, traded, shares, held, posterior.mean, chance)
    # The charts and the time saved so far cover every case, also those that the advice has set aside.
    whole = effects if len(effects.rows) == len(all_rows) else Effects.of(setup, all_rows, reward(setup, all_rows))
    so_far = time if whole is effects else _time_saved(setup, whole)
    return Advice(
        rules=found.rules,
        allocation=shares,
        verdict=verdict,
        time_saved=time_saved_per_case(setup, time, verdict, sample.started),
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


def _fit_reward(setup: Setup, rows: Experience) -> Contrasts:
    return discounted(setup, Effects.of(setup, rows, reward(setup, rows)), reporting_gaps(setup, rows)).contrasts


def _time_saved(setup: Setup, effects: Effects) -> Posterior:
    return Posterior.of(setup, fit_contrasts(setup, effects.rows, effects.blocks, time_saved(setup.scale)))


def _has_all_metrics(setup: Setup, rows: Experience) -> bool:
    """Nothing can be proven of a reward while a part of it has never been reported."""
    never_reported = np.isnan(rows.reports(len(setup.metrics))).all(axis=0)
    return not any(metric.share and missing for metric, missing in zip(setup.metrics, never_reported, strict=True))
