"""The template filters that format figures. A figure that is not known yet is None, and is shown as a dash."""

from collections.abc import Callable
from datetime import datetime

from markupsafe import Markup

from app.accounts.people import ACTOR_PREFIX
from app.console.shared.typed_text import values_text
from app.experiments.context.segments import Segment
from app.experiments.context.wording import segment_text
from app.learning.data.metric import FLAG_PREFIX
from app.wording import duration_text, figure_text, number_text, rounded_text

UNKNOWN = "–"
_NOISE_SECONDS = 1e-6  # A smaller difference is a rounding error, since times are kept in microseconds.
STATES = {"running": "Running", "cool_off": "Cool-off", "decided": "Decided", "stopped": "Stopped"}
GOALS = {"lose_least": "Lose least", "decide_soonest": "Decide soonest"}
_FLAGS = {
    "fails_more": "Fails more often",
    "gets_stuck": "Gets stuck more often",
    "worse_tail": "More very slow cases",
    "misses_deadline": "Late more often",
    "turned_worse": "Worse since the decision",
}
_REASONS = {
    "no_batch": "Between batches",
    "cool_off": "In cool-off",
    "decided": "After the decision",
    "holdout": "In the holdout",
    "stopped": "After the stop",
    "observing": "Watched as history",
    "unknown_segment": "Fits no segment",
    "unit": "Kept its unit’s variant",
}


def duration(seconds: float | None, working: bool = False) -> str:
    return UNKNOWN if seconds is None else duration_text(seconds, working).replace(" ", "\N{NO-BREAK SPACE}")


def roughly(seconds: float | None, working: bool = False) -> str:
    """Format the size of an estimated duration.

    From ten days, hours or minutes on, the smaller unit is left out as false precision.
    """
    if not seconds or abs(seconds) < _NOISE_SECONDS:
        return UNKNOWN
    unit = next((size for size in (86400, 3600, 60)[working:] if abs(seconds) >= 10 * size), None)
    return duration(unit * round(abs(seconds) / unit) if unit else abs(seconds), working)


def saving(seconds: float | None, working: bool = False) -> str:
    """Format time saved in the same words and digits as the proposal's explanation, which is shown beside it."""
    if not seconds or abs(seconds) < _NOISE_SECONDS:
        return UNKNOWN
    return f"{duration(abs(seconds), working)} {'faster' if seconds > 0 else 'slower'}"


def drawn(value: float) -> str:
    """Format a randomly drawn value to six digits, since more would tell a reader nothing."""
    return number_text(float(f"{value:.6g}"))


def percent(share: float) -> str:
    """Format a share. It reads 0% or 100% only if it is exactly that."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"
    return f"{share:.0%}"


def certainty(chance: float) -> str:
    return "Over 99%" if chance > 0.99 else percent(chance)


def reward(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


def amount(value: float | None) -> str:
    return UNKNOWN if value is None else figure_text(value)


def flag(name: str) -> str:
    return _FLAGS.get(name) or f"Worse on {name.removeprefix(FLAG_PREFIX)}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def moment(at: datetime | None) -> str:
    """Format a time in UTC. A script then rewrites it in the reader's own time zone."""
    if at is None:
        return UNKNOWN
    return Markup('<time datetime="{}">{} UTC</time>').format(at.isoformat(), f"{at.day} {at:%b %Y, %H:%M}")


def segment(labels: Segment | None, among: int = 1, *, in_full: bool = False) -> str:
    if labels is None:
        return UNKNOWN
    text = segment_text(labels, among, in_full=in_full)
    return text if labels else text.capitalize()


def actor(name: str) -> str:
    if name.startswith(ACTOR_PREFIX):
        return name.removeprefix(ACTOR_PREFIX)
    return f"API token {name.removeprefix('token:')}" if name.startswith("token:") else plain(name)


def is_final(kind: str, status: str) -> bool:
    """Whether a proposal is one to decide on. In cool-off and after a stop, others only carry the latest figures."""
    return kind == "final" and status != "superseded"


def plain(name: str) -> str:
    return name.replace("_", " ").capitalize()


FILTERS: dict[str, Callable[..., object]] = {
    **{each.__name__: each for each in (duration, roughly, saving, percent, certainty, reward, counted, listed)},
    **{each.__name__: each for each in (moment, segment, actor, amount, drawn, flag, plain, is_final)},
    "rounded": rounded_text,
    "setting": number_text,
    "values": values_text,
    "number": "{:,}".format,
    "state": STATES.__getitem__,
    "goal": GOALS.__getitem__,
    "reason": lambda name: _REASONS.get(name) or plain(name),
}
