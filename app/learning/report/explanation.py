"""What is proposed for a segment and why, for a reader who is no statistician."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.learning.data.arrays import Floats
from app.learning.data.metric import FLAG_PREFIX
from app.learning.data.setup import Setup, Verdict
from app.learning.estimation.effects import Effects
from app.learning.estimation.posterior import Posterior
from app.learning.inference.guardrails import MISSES_DEADLINE, TURNED_WORSE, Guardrails
from app.learning.policy.shares import CONTROL, hold, on_trial
from app.learning.report.evidence import Evidence
from app.wording import named_duration_text

NOTICEABLE = 0.05  # A share, or a change in one, that needs explaining.
_FAULTS = {
    "fails_more": "fails more often",
    "gets_stuck": "gets stuck more often",
    "worse_tail": "has far more very slow cases",
    MISSES_DEADLINE: "misses the deadline more often",
    TURNED_WORSE: "has lately done worse",
}


def fault_text(flag: str, quoted: Callable[[str], str] = str) -> str:
    return _FAULTS.get(flag) or f"does worse on {quoted(flag.removeprefix(FLAG_PREFIX))}"


@dataclass(frozen=True)
class Explainer:
    setup: Setup
    effects: Effects
    guardrails: Guardrails
    verdict: Verdict
    evidence: Evidence
    trades: list[list[str | None]]
    shares: Floats
    posterior: Posterior  # Of the effects on the reward.

    @cached_property
    def held(self) -> Floats:
        return hold(self.setup, self.effects)

    @cached_property
    def trial(self) -> Floats:
        return on_trial(self.setup, self.effects)

    @cached_property
    def chance(self) -> Floats:
        return self.posterior.chance_of_best(self.setup, self.guardrails.may_win)

    def explain(self, segment: int) -> str:
        main = self._recommendation if self.setup.final else self._proposal
        sentences = [*main(segment), *self._newcomers(segment), *self._trade(segment), *self._guardrails(segment)]
        if self.effects.changed[segment].any():
            names = self._names(np.flatnonzero(self.effects.changed[segment]).tolist())
            sentences.append(f"The results of {names} shifted against the rest, so only cases since then count.")
        return " ".join(sentences)

    def _proposal(self, segment: int) -> Iterator[str]:
        leader, default = self._leader(segment), self.setup.default
        name, gets = self.setup.variants[leader], f"gets {_share(self.shares[segment, leader])} of new cases"
        gain, odds = self._gain(segment, leader), _odds(self.chance[segment, leader])
        if not self.evidence.started.any():
            yield "No cases have run yet, so every variant gets an equal share."
            return
        if self.verdict.winner[segment] >= 0:
            yield f"{name} is the winner{gain}. The evidence is conclusive, and it {gets}."
        elif np.count_nonzero(~self.guardrails.flagged[segment]) == 1:
            yield f"{name} {gets}."
        elif self.held[segment] > 0.5:
            awaited = "still running or yet to report their metrics" if self.setup.metrics else "still running"
            moved = np.abs(self.shares[segment] - self.setup.in_force[segment]).max() > NOTICEABLE
            shares = "move only part of the way" if moved else "stay close to what they were"
            yield f"It is too early to tell: the cases {awaited} could reverse the order, so the shares {shares}."
            return
        elif not self.evidence.started[segment].any():
            yield f"This segment has had no cases yet. Going by the others, {name} {gets}."
        elif self.verdict.recommended[segment] == leader != default:
            yield f"{name} is ahead{gain}. It is {odds} and {gets}."
        elif leader == default:
            yield f"No other variant has shown itself to be better, so {name} {gets}. It is {odds}."
        else:
            recommended = self.setup.variants[self.verdict.recommended[segment]]
            yield f"{name} leads so far and {gets}. That may well be chance, so {recommended} is still recommended."
        yield from self._reason_for_the_rest(segment, leader)

    def _reason_for_the_rest(self, segment: int, leader: int) -> Iterator[str]:
        default, kept = self.setup.variants[self.setup.default], self.shares[segment, self.setup.default]
        if self.shares[segment, leader] > 1 - NOTICEABLE or self.guardrails.suspect[segment].any():
            return
        if self.trial[segment].max() > 0.5:
            return
        rival = int(np.where(np.arange(len(self.setup.variants)) == leader, 0, self.shares[segment]).argmax())
        if np.delete(self.effects.recheck, leader).any() and self.evidence.started[segment].any():
            yield "Results have moved lately, so more cases run side by side to show whether a variant has changed."
        elif self.setup.goal == "decide_soonest":
            yield "The shares stay spread so that proof comes soonest."
        elif leader != self.setup.default and self.guardrails.unsettled[segment, leader]:
            names = " and ".join(map(_subject, self.guardrails.suspects))
            verb = "do" if len(self.guardrails.suspects) > 1 else "does"
            yield f"{default} keeps {_share(kept)} until it is clear that {names} {verb} not get worse."
        elif rival == self.setup.default and NOTICEABLE < kept < CONTROL + NOTICEABLE:
            yield f"{default} keeps {_share(kept)}, since a gain can be proven only by comparison."
        else:
            share = _share(self.shares[segment, rival])
            yield f"{self.setup.variants[rival]} gets {share}, since it may yet turn out better."

    def _newcomers(self, segment: int) -> Iterator[str]:
        if self.evidence.started.any() and not self.setup.final:
            for variant in np.flatnonzero((self.trial[segment] > 0.5) & ~self.guardrails.flagged[segment]):
                share = _share(self.shares[segment, variant])
                yield f"{self.setup.variants[variant]} is new, so it gets {share} until it can be judged."

    def _recommendation(self, segment: int) -> Iterator[str]:
        choice, leader = int(self.verdict.recommended[segment]), self._leader(segment)
        name, odds = self.setup.variants[choice], _odds(self.verdict.confidence[segment])
        yield f"{'Keep' if choice == self.setup.default else 'Switch to'} {name}{self._gain(segment, choice)}."
        if self.verdict.winner[segment] >= 0:
            yield "It is the winner: the evidence is conclusive."
        elif np.count_nonzero(self.guardrails.may_win[segment]) == 1:
            return
        elif not self.evidence.started[segment].any():
            others = "speak for it" if choice != self.setup.default else "give no clear reason to switch"
            yield (
                f"No cases ran here, and the other segments {others}."
                if self.evidence.started.any()
                else "No cases ran."
            )
        elif choice != self.setup.default:
            yield f"It is {odds}."
        elif self.chance[segment, leader] > max(0.5, self.chance[segment, choice]):
            rival = f"{self.setup.variants[leader]} is {_odds(self.chance[segment, leader])}"
            yield f"{rival}, but the evidence is too thin to switch."
        else:
            yield f"No other variant has shown itself to be better; {name} is {odds}."

    def _trade(self, segment: int) -> Iterator[str]:
        """Of the recommended variant or, if that is the default, of its strongest rival."""
        rival = int(self.verdict.recommended[segment])
        if rival == self.setup.default:
            rival = int(
                np.where(
                    self.setup.challengers & ~self.setup.is_retired, self.posterior.mean[segment], -np.inf
                ).argmax()
            )
        if self.trades and (text := self.trades[segment][rival]):
            yield f"{self.setup.variants[rival]} against {self.setup.variants[self.setup.default]}: {text}."

    def _guardrails(self, segment: int) -> Iterator[str]:
        setup, guardrails, default = self.setup, self.guardrails, self.setup.variants[self.setup.default]
        fate = "not recommended" if setup.final else "taken out of traffic" if setup.automatic else "not promoted"
        for variant in np.flatnonzero(guardrails.flagged[segment]):
            name, flags = setup.variants[variant], [key for key, on in guardrails.flags.items() if on[segment, variant]]
            if here := [flag for flag in flags if not guardrails.overall_only[flag][segment, variant]]:
                yield f"{name} {' and '.join(map(fault_text, here))} than {default}, so it is {fate}."
            if overall := [flag for flag in flags if flag not in here]:
                faults = f"Over all segments together, {name} {' and '.join(map(fault_text, overall))} than {default}"
                yield f"{faults}." if here else f"{faults}, so here too it is {fate}."
        fate = "not recommended" if setup.final else "held back until that is clear"
        for variant in np.flatnonzero(guardrails.suspect[segment]):
            names = " and ".join(_subject(flag) for flag, on in guardrails.suspects.items() if on[segment, variant])
            yield f"{setup.variants[variant]} may do worse on {names} than {default}, so it is {fate}."

    def _leader(self, segment: int) -> int:
        return int(np.where(self.guardrails.flagged[segment], -np.inf, self.posterior.mean[segment]).argmax())

    def _gain(self, segment: int, variant: int) -> str:
        saved = self.evidence.time_saved[segment, variant]
        if self.setup.metrics or not saved > 0:  # Beside metrics, the time saved is half the story: see `_trade`.
            return ""
        time = named_duration_text(saved, self.setup.working_time)
        return f", saving about {time} per case against {self.setup.variants[self.setup.default]}"

    def _names(self, variants: list[int]) -> str:
        return " and ".join(self.setup.variants[variant] for variant in variants)


def _subject(flag: str) -> str:
    return "punctuality" if flag == MISSES_DEADLINE else flag.removeprefix(FLAG_PREFIX)


def _odds(chance: float) -> str:
    return f"{'over 99%' if chance > 0.99 else f'{chance:.0%}'} likely to be the best"


def _share(share: float) -> str:
    return f"{share:.1%}" if 0.99 < share < 1 else f"{share:.0%}"
