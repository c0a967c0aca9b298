"""Groups the events of a log by case."""

import polars as pl

from app.history.interpretation import vocabulary

_ROW_SPAN = 2**32  # No table has this many rows.
_MOMENT = pl.coalesce("latest", "start")


def group_events(events: pl.DataFrame, text: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Returns the cases, and how often each activity occurs.

    `events` has the columns of `Cases.frame`, as if each were a case; its `row` points into the file's `text`.
    """
    begun = _has_only_begun(events, text)
    if (aborts := _has_transition(events, text, vocabulary.ABORTS_CASE)).any():
        events = events.with_columns(cancelled=aborts)
    cases = _spans(events if begun is None else events.with_columns(begun=begun))
    for name in {"status", "category"}.intersection(events.columns):
        cells = pl.repeat(None, text.height, dtype=pl.String, eager=True).scatter(events["row"], events[name])
        cases = cases.with_columns(cells.gather(cases["last_row"]).alias(name))
    activity = next(filter(vocabulary.is_activity, text.columns), None)
    if activity is None:
        return cases, {}
    activities = text.select(activity=activity)
    cases = cases.with_columns(activities["activity"].gather(cases["last_row"]))
    if begun is not None:
        activities = activities[events["row"].filter(~begun)]
    return cases, dict(activities.lazy().group_by("activity").len().drop_nulls().collect().iter_rows())


def _has_only_begun(events: pl.DataFrame, text: pl.DataFrame) -> pl.Series | None:
    """Tells which events start an activity without ending it, or gives None if the log makes no such difference."""
    if "open" in events.columns:
        begun = events["open"] & events["start"].is_not_null()
    else:
        begun = _has_transition(events, text, vocabulary.UNDER_WAY)
    return begun if begun.any() and not begun.all() else None


def _has_transition(events: pl.DataFrame, text: pl.DataFrame, transitions: frozenset[str]) -> pl.Series:
    lifecycle = next(filter(vocabulary.is_lifecycle, text.columns), None)
    if lifecycle is None:
        return pl.repeat(False, events.height, eager=True)
    spellings = [word for word in text[lifecycle].unique().drop_nulls() if word.strip().lower() in transitions]
    return text[lifecycle].is_in(spellings).fill_null(False).gather(events["row"])


def _spans(events: pl.DataFrame) -> pl.DataFrame:
    # Of events at the same time, the file's order tells the later one, and that order may be newest first.
    is_newest_first = events.head(2000).select(_MOMENT.diff().over("case").sign().sum()).item() < 0
    position = pl.col("row").cast(pl.Int128) * (-1 if is_newest_first else 1)
    measures = {
        "row": pl.col("row").min(),
        "start": pl.coalesce("start", "latest").min(),
        "latest": _MOMENT.max(),
        "last_row": pl.col("row").max_by("order"),
    }
    measures |= {name: pl.col(name).max() for name in ("unreadable", "cancelled") if name in events.columns}
    if "stated" in events.columns:
        stated = pl.col("stated")
        measures |= {"stated": stated.max(), "least": stated.min(), "last_start": pl.col("start").max()}
    if "begun" in events.columns:
        measures |= {"has_begun": pl.col("begun").any(), "last_end": pl.when(~pl.col("begun")).then(_MOMENT).max()}
    ordered = events.lazy().with_columns(order=_MOMENT.cast(pl.Int128) * _ROW_SPAN + position)
    cases = ordered.group_by("case").agg(**measures).sort("row").collect()

    if "begun" in events.columns:
        # An empty end means work under way. If most cases have one, it means instead that the activity took no time.
        marks_work = "open" in events.columns and 2 * cases["has_begun"].sum() <= cases.height
        cases = cases.with_columns(
            open=pl.col("has_begun") if marks_work else pl.col("latest").ne_missing(pl.col("last_end"))
        )
    if "stated" in events.columns and _states_activities(cases):
        cases = cases.drop("stated")  # `latest` already includes each activity's duration.
    return cases


def _states_activities(cases: pl.DataFrame) -> bool:
    """A whole case's duration is the same on all its rows, and covers all its events."""
    too_short = pl.col("stated") * 1e6 < 0.9 * (pl.col("last_start") - pl.col("start"))
    return bool(cases.select((pl.col("stated") != pl.col("least")).any() | too_short.any()).item())
