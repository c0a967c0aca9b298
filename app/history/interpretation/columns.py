"""Finds the columns that hold a history, and asks where two would do."""

from collections.abc import Sequence
from difflib import get_close_matches

import polars as pl

from app.errors import InvalidInput
from app.history.interpretation import vocabulary
from app.history.interpretation.durations import LOOKS_LIKE_DURATION
from app.history.interpretation.times import looks_like_time
from app.history.interpretation.vocabulary import Moment
from app.history.options import NO_COLUMN, Ambiguous, Choice, ReadOptions, choices_of
from app.history.report import Columns
from app.history.table import filled

type Samples = dict[str, list[str]]  # Each column has some of its filled cells, from all over the file.

_SAMPLE_CELLS = 100
_ROWS_TO_COMPARE = 20_000
_MOST_CHOICES = 10  # A question with more columns to choose from is too long to read.


def sample(rows: pl.DataFrame) -> Samples:
    samples = {}
    for cells in rows:
        present = cells.drop_nulls()
        spread = present.gather_every(len(present) // (10 * _SAMPLE_CELLS) + 1)
        found = pl.select(filled(pl.lit(spread)).drop_nulls()).to_series()
        samples[cells.name] = found.gather_every(len(found) // _SAMPLE_CELLS + 1).to_list()
    return samples


def find_named(wanted: str, columns: Sequence[str], option: str) -> str:
    if wanted in columns:
        return wanted
    alike = [name for name in columns if vocabulary.words(name) == vocabulary.words(wanted)]
    if len(alike) != 1:
        offered = columns if len(columns) <= _MOST_CHOICES else get_close_matches(wanted, columns, _MOST_CHOICES, 0)
        raise Ambiguous(f"The file has no column {wanted!r}.", option, choices_of(offered), option == "time_column")
    return alike[0]


def time_columns(samples: Samples) -> list[str]:
    return [
        name
        for name, cells in samples.items()
        if _most([looks_like_time(cell, vocabulary.is_named_as_time(name)) for cell in cells])
    ]


def _most(verdicts: list[bool]) -> bool:
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)


def find_columns(rows: pl.DataFrame, samples: Samples, options: ReadOptions) -> Columns:
    all_times = time_columns(samples)
    times = list(dict.fromkeys(find_named(name, rows.columns, "time_column") for name in options.time_column))
    duration = options.duration_column and find_named(options.duration_column, rows.columns, "duration_column")
    durations = duration_columns(samples, all_times)
    if duration and not times:
        times = _only([name for name in all_times if vocabulary.moment(name) is Moment.START])
    elif not times:
        times = _pick_times(samples, all_times, has_duration=bool(durations))
    case = _pick_case(
        rows, samples, options, [*all_times, *times], needed=len(times) == 1 and not (duration or durations)
    )
    if not duration and len(times) < 2:
        # In a log, a duration beside the time of an event is that of the activity, which a later time already covers.
        is_log = times and case and _repeats(rows[case])
        if not is_log:
            duration = _pick_duration(samples, durations, times, [*all_times, case or ""])
        elif vocabulary.moment(times[0]) is Moment.START and len(durations) == 1 and not options.time_column:
            duration = durations[0]
    return Columns(case=case, times=times, duration=duration or None, status=_pick_status(samples, options, times))


def ends_with_update(times: list[str]) -> bool:
    """An open case has a latest update too, so such a time does not show that a case has ended."""
    return len(times) > 1 and vocabulary.moment(times[-1]) is Moment.UPDATE


def _only(columns: list[str]) -> list[str]:
    return columns if len(columns) == 1 else []


def _described(columns: Sequence[str], samples: Samples) -> list[Choice]:
    """Offers the first few columns, each with an example. Any other column can still be named in the answer."""
    likely_first = sorted(columns, key=lambda name: (not samples[name], vocabulary.is_custom_field(name)))
    return [
        Choice(name, f"{name}, such as {' '.join(samples[name][0][:40].split())}" if samples[name] else name)
        for name in likely_first[:_MOST_CHOICES]
    ]


def _pick_times(samples: Samples, found: list[str], has_duration: bool) -> list[str]:
    usable = [name for name in found if vocabulary.moment(name) is not Moment.OTHER] or (
        found if not has_duration else []
    )
    usable = [name for name in usable if not vocabulary.is_about_case(name)] or usable
    standard = [name for name in usable if not vocabulary.is_custom_field(name)]
    if {Moment.START, Moment.END} <= set(map(vocabulary.moment, standard)):
        usable = standard
    if not found and not has_duration:  # A simulation's clock has small numbers under the name of a time.
        usable = [
            name
            for name, cells in samples.items()
            if vocabulary.is_named_as_time(name) and _most([cell[0].isdigit() for cell in cells])
        ]
        usable = usable if len(usable) > 1 or any(map(vocabulary.is_activity, samples)) else []
    starts, ends = ([name for name in usable if vocabulary.moment(name) is kind] for kind in (Moment.START, Moment.END))
    events = [name for name in usable if vocabulary.is_event_time(name)]
    if len(starts) == 1 and len(ends) + len(events) == 1:
        return starts + ends + events
    unfilled_ends = [name for name, cells in samples.items() if not cells and vocabulary.moment(name) is Moment.END]
    if (
        usable == starts
        and len(starts) == len(unfilled_ends) == 1
        and not (has_duration or any(map(vocabulary.is_activity, samples)))
    ):
        return starts + unfilled_ends
    if has_duration and not events and not any(map(vocabulary.is_activity, samples)):
        return _only(starts) or _only(usable)
    if len(usable) < 2:
        return usable
    raise Ambiguous(
        "Several columns hold times. Which tell when work on a case began and ended?",
        "time_column",
        _described(sorted(usable, key=lambda name: (name not in starts + ends, name not in starts)), samples),
        multiple=True,
    )


def duration_columns(samples: Samples, times: list[str]) -> list[str]:
    return [name for name in _measures(samples) if name not in times and vocabulary.is_duration(name)]


def _measures(samples: Samples) -> list[str]:
    return [name for name, cells in samples.items() if _most([bool(LOOKS_LIKE_DURATION.match(cell)) for cell in cells])]


def _pick_duration(samples: Samples, durations: list[str], times: list[str], taken: list[str]) -> str:
    if len(durations) == 1:
        return durations[0]
    measures = [name for name in _measures(samples) if name not in taken and vocabulary.case_rank(name) is None]
    filled_columns = [name for name, cells in samples.items() if cells]
    if len(measures) == 1 and not times:
        is_alone = len(filled_columns) == 1 or all(map(vocabulary.is_unnamed, samples))
        if is_alone or vocabulary.moment(measures[0]) is Moment.EVENT:
            return measures[0]
    if durations or measures:
        message = "Which column holds the duration of a case?"
        if times and not durations:
            message = f"Each case has only one time, {times[0]!r}, and no end. {message}"
        raise Ambiguous(message, "duration_column", _described(durations or measures, samples))
    found = f"only one time for each case, {times[0]!r}" if times else "no column of times or durations"
    raise InvalidInput(
        f"The file has {found}. A history needs a duration, a start and an end, or several events for each case. "
        f"Its columns are: {', '.join(list(samples)[:20])}.",
        "file",
    )


def _repeats(cells: pl.Series) -> bool:
    present = cells.drop_nulls()
    return any(part.n_unique() < len(part) for part in (present.head(1000), present))


def _pick_case(
    rows: pl.DataFrame, samples: Samples, options: ReadOptions, times: list[str], needed: bool
) -> str | None:
    if options.case_column:
        none = options.case_column == NO_COLUMN and NO_COLUMN not in rows.columns
        return None if none else find_named(options.case_column, rows.columns, "case_column")
    columns = [
        name for name, cells in samples.items() if cells and name not in times and not vocabulary.is_activity(name)
    ]
    ranked = [[name for name in columns if vocabulary.case_rank(name) == rank] for rank in range(3)]
    is_log = needed or (bool(times) and any(map(vocabulary.is_activity, samples)))
    head = rows.head(_ROWS_TO_COMPARE)
    if best := ranked[0] or ranked[1]:
        if is_log:  # An id of its own for each row is that of the event.
            best = [name for name in best if _repeats(rows[name])] or best
        groups = head.select(best).n_unique()
        if all(head[name].n_unique() == groups for name in best):
            return best[0]
        choices = _described(best, samples)
    else:
        unique = [name for name in ranked[2] if not _repeats(rows[name])]
        repeating = [name for name in columns if _repeats(head[name])]
        repeating.sort(key=lambda name: (name not in ranked[2], -head[name].n_unique()))
        if (
            is_log
            and len(ids := [name for name in repeating if name in ranked[2]]) == 1
            and vocabulary.words(ids[0]) == "id"
        ):
            return ids[0]
        # Rows that share an id, and have none of their own, may be steps of one case.
        if not repeating or not (is_log or (times and not unique and set(repeating) & set(ranked[2]))):
            return unique[0] if unique else None
        choices = _described(repeating, samples)
    if not needed:
        choices.append(Choice(NO_COLUMN, "none: each row is a case"))
    raise Ambiguous("Which column says to which case a row belongs?", "case_column", choices)


def _pick_status(samples: Samples, options: ReadOptions, times: list[str]) -> str | None:
    if options.status_column:
        none = options.status_column == NO_COLUMN and NO_COLUMN not in samples
        return None if none else find_named(options.status_column, list(samples), "status_column")
    found = [name for name, cells in samples.items() if vocabulary.is_status(name) and cells]
    categories = [name for name, cells in samples.items() if vocabulary.is_status_category(name) and cells]
    # A column of unknown statuses may be about something else. It is used only where there is a need for a status.
    is_needed = options.finished_status or categories or ends_with_update(times)
    telling = [name for name in found if is_needed or any(map(vocabulary.meaning, set(samples[name])))] or categories
    if telling:
        return max(telling, key=lambda name: sum(vocabulary.meaning(cell) is not None for cell in samples[name]))
    if options.finished_status:
        activity = next(filter(vocabulary.is_activity, samples), None)
        if activity is None:
            raise Ambiguous("Which column holds the status?", "status_column", _described(list(samples), samples))
        return activity
    return None
