"""Reads dates and times in any usual spelling. One value shows a format, and polars reads all that share it."""

import re
from collections.abc import Sequence

import polars as pl

from app.history.interpretation.numbers import numbers
from app.history.options import SECONDS_PER, Ambiguous, Choice, ReadOptions, ask_unit
from app.history.report import Remarks
from app.history.table import Table, filled, is_number

_MONTHS = {
    "Jan": "januar[iy]?|janv(?:ier)?|j[aä]n(?:ner)?|ene(?:ro)?",
    "Feb": "februar[iy]?|f[eé]vr?(?:ier)?|feb(?:rero)?",
    "Mar": "march|märz?|mrz|mars?|marzo|mrt|maart",
    "Apr": "apr(?:il)?|avr(?:il)?|abr(?:il)?",
    "May": "ma[iy]|mayo|mei",
    "Jun": "jun[ei]?|juin|junio",
    "Jul": "jul[iy]?|juil(?:let)?|julio",
    "Aug": "aug(?:ust(?:us)?)?|ao[uû]t|ago(?:sto)?",
    "Sep": "sept?|septemb(?:er|re)|septiembre",
    "Oct": "o[ck]t(?:ober|obre|ubre)?",
    "Nov": "nov(?:ember|embre|iembre)?",
    "Dec": "d[eé][cz](?:ember|embre)?|dic(?:iembre)?",
}
_ZONES = {
    "UTC|GMT|WET": "+00:00", "CET|MEZ|BST|WEST": "+01:00", "CEST|MESZ|EET": "+02:00", "EEST": "+03:00",
    "IST": "+05:30", "JST": "+09:00", "AEST": "+10:00", "AEDT": "+11:00", "EDT": "-04:00", "EST|CDT": "-05:00",
    "CST|MDT": "-06:00", "MST|PDT": "-07:00", "PST": "-08:00",
}  # fmt: skip
_RESPELLINGS = (
    (r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |\[[\w/+-]+\]$| \([\w ]+\)$| Uhr$|^'", ""),
    (r"(\d)(?:st|nd|rd|th)\b", "${1}"),
    (r"(\d \d\d?)\.(\d\d)\.(\d\d)\b", "${1}:${2}:${3}"),
    (r"(?i)(\d)\s*([ap])\.?\s?m\b\.?", "${1} ${2}m"),
    (r"(:\d\d),(\d)", "${1}.${2}"),
    (r"(?:GMT|UTC)([+-])(\d)\b", "${1}0${2}"),
    (r"(?:GMT|UTC)([+-])", "${1}"),
    (r"([+-]\d{4}) [A-Z]{3,4}$", "${1}"),
    (r"\s+", " "),
    *((rf"(?i)\b(?:{spellings})\b\.?", month) for month, spellings in _MONTHS.items()),
    *((rf" ?\b(?:{zones})\b", f" {offset}") for zones, offset in _ZONES.items()),
)
_CLOCK = re.compile(
    r"(?<![\d+])\d\d?:\d\d(?P<seconds>:\d\d(?:\.\d+)?)?(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|[+-]\d\d(?::?\d\d)?))?"
)
# Such a word may name a zone or the half of the day. To ignore it would shift the time unnoticed.
_MEANINGFUL = re.compile(r"[A-Za-z]{3}|(?i:[ap]\W*m)|午|오[전후]|[πμ]\W*μ|[صم]")
_DATE_PART = re.compile(rf"\d+|(?i:{'|'.join(_MONTHS)})(?![a-z])")
_DAY_AND_MONTH = r"^\s*(\d\d?)[-./] ?(\d\d?)[-./] ?\d\d"
_PAST_TWELVE = r"(?:1[3-9]|[23]\d)"
_ISO_WITH_OFFSET = re.compile(r"%Y-%m-%d[T ]%H:%M:%S%\.f%#z")
_LOOKS_LIKE_TIME = re.compile(
    r"(?:\w+\.?,? )?(?:\d{1,4}[-./年] ?\d\d?[-./月] ?\d{1,4}(?!\d|\.\d)"
    r"|\d\d?(?:\w\w)?[-./ ]+[^\W\d]{3,}[-./, ]+\d\d"
    r"|[^\W\d]{3,}\.? \d\d?\w*,? \d\d)"
)
_SECONDS_BEFORE_1970 = 25569 * 86400  # Spreadsheets start counting days this long before 1970.
# A number can mean a time between about 1980 and 2100. Each entry has the lowest and the highest such number, the
# seconds that 1 stands for, and the seconds since 1970 at which the count starts.
_COUNTS = (
    (29_000, 73_000, 86400, -_SECONDS_BEFORE_1970),
    *((3e8 * size, 4.1e9 * size, 1 / size, 0) for size in (1, 1e3, 1e6, 1e9)),
)
_COMPACT = r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d{6}|\.0)?$"  # It matches 20240131103000 too.
_PLACEHOLDER = r"^(?:0001|1753|1899|1900)-|^[^:]*\b(?:0000|2099|2100|2999|4712|9999)\b| 9999$|^0+$|^1970-01-01"
MICROSECONDS = 1_000_000
_EARLIEST, _LATEST = 86400 * MICROSECONDS, 4_070_908_800 * MICROSECONDS  # Times lie between 1970 and 2099.
_MOST_FORMATS = 24
_UNIX_TIME = "%s"


def looks_like_time(cell: str, named_as_time: bool) -> bool:
    # Jira writes a comment or an attachment as its time, its author and its text, with semicolons between them.
    if re.search(r"\d ?(?:day|hour|min)|;", cell):
        return False
    if is_number(cell) and not _LOOKS_LIKE_TIME.match(cell):
        whole = re.match(r"\d+", cell)
        counts = whole is not None and any(low <= int(whole[0]) < high for low, high, _, _ in _COUNTS)
        return named_as_time and (counts or bool(re.match(_COMPACT, cell)) or "e+" in cell.lower())
    return bool(_LOOKS_LIKE_TIME.match(cell) or re.match(r"\d{8}[T ]\d\d", cell))


def is_blank(cells: pl.Series) -> pl.Series:
    """Whether each cell is empty, or holds a date that databases use for "not yet"."""
    text = pl.select(filled(pl.lit(cells))).to_series()
    return text.str.contains(_PLACEHOLDER).fill_null(True)


def read_times(columns: Sequence[pl.Series], table: Table, options: ReadOptions, remarks: Remarks) -> list[pl.Series]:
    """Returns microseconds since 1970, or null for what is no time. A time without an offset is taken as written."""
    day_first = _is_day_first(columns, remarks.notes) if options.day_first is None else options.day_first
    formats: set[str] = set()
    times = [_read(cells, day_first, formats, table, options) for cells in columns]
    has_offset = {bool(re.search(r"%\+|z|Z|UTC", spelling)) for spelling in formats if re.search(r"%[+M]", spelling)}
    if len(has_offset) > 1:
        remarks.notes.append("Only some times have an offset. The others are taken as UTC.")
    remarks.times_lack_offset = True not in has_offset and _UNIX_TIME not in formats
    return times


def _read(cells: pl.Series, day_first: bool, used: set[str], table: Table, options: ReadOptions) -> pl.Series:
    times = _in_their_formats(cells, day_first, used)
    left = (times.is_null() & cells.is_not_null()).arg_true()
    if times.count():  # Otherwise 0 may be where a simulation's clock starts.
        left = left.filter(~is_blank(cells.gather(left)))
    if left.is_empty():
        return times
    text = cells.gather(left).str.normalize("NFKC").str.strip_chars()
    found = _counted(text, table, options, used, alone=not times.count())
    if found.has_nulls():
        respelled = pl.col(text.name)
        for pattern, replacement in _RESPELLINGS:
            respelled = respelled.str.replace_all(pattern, replacement)
        found = found.fill_null(_in_their_formats(text.to_frame().select(respelled).to_series(), day_first, used))
    return times.scatter(left, found)


def _in_their_formats(cells: pl.Series, day_first: bool, used: set[str]) -> pl.Series:
    times = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True).alias(cells.name)
    left, tried = cells.drop_nulls(), set[str]()
    while len(tried) < _MOST_FORMATS:
        samples = left.gather_every(len(left) // 200 + 1)
        spellings = (spelling for sample in samples for spelling in _formats_of(sample, day_first))
        spelling = next((spelling for spelling in spellings if spelling not in tried), None)
        if spelling is None:
            break
        tried.add(spelling)
        time = pl.first().str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.epoch("us")
        # The range also stops a format with %Y from reading 24 as the year 24.
        parsed = (
            cells.to_frame()
            .lazy()
            .select(time)
            .select(pl.when(pl.first().is_between(_EARLIEST, _LATEST)).then(pl.first()))
        )
        times, before = times.fill_null(parsed.collect().to_series()), times.count()
        if times.count() > before:
            used.add(spelling)
        left = cells.filter(times.is_null() & cells.is_not_null())
    return times


def _formats_of(value: str, day_first: bool) -> list[str]:
    if len(value) > 60 or "%" in value:
        return []
    if re.fullmatch(r"\d{8}\.0", value):  # pandas adds the .0 to a column that has gaps.
        return ["%Y%m%d.0"]
    if compact := re.fullmatch(r"\d{8}(?:([T ]?)(\d{6}|\d\d:\d\d:\d\d)(Z?))?", value):
        clock = "%H:%M:%S" if ":" in value else "%H%M%S"
        return ["%Y%m%d" + (f"{compact[1]}{clock}{compact[3]}" if compact[2] else "")]
    before, clock, after = value, "", ""
    if found := _CLOCK.search(value):
        before, after = value[: found.start()], value[found.end() :]
        clock = ("%I" if found["half"] else "%H") + ":%M" + (":%S%.f" if found["seconds"] else "")
        clock += re.sub(r"\S+", "%p", found["half"] or "") + re.sub(r"\S+", "%#z", found["zone"] or "")
    parts = _DATE_PART.findall(f"{before} {after}")
    if len(parts) != 3 or _MEANINGFUL.search(_DATE_PART.sub("", before + after.removesuffix(" UTC"))):
        return []
    year = "%Y" if 4 in (len(parts[0]), len(parts[2])) else "%y"
    if not parts[0].isdigit():
        order = ["%b", "%d", year]
    elif len(parts[0]) == 4:
        order = [year, "%m" if parts[1].isdigit() else "%b", "%d"]
    elif not parts[1].isdigit():
        order = ["%d", "%b", year]
    else:
        order = ["%d", "%m", year] if day_first else ["%m", "%d", year]
    before, after = (_DATE_PART.sub(lambda _: order.pop(0), text) for text in (before, after))
    spelling = before + clock + after
    # The general spelling comes last, because polars reads these special ones several times as fast.
    if _ISO_WITH_OFFSET.fullmatch(spelling):
        return ["%+", spelling]
    fraction = len(found["seconds"] or "") - len(":00.") if found else 0
    return [spelling.replace("%.f", f"%.{fraction}f" if fraction in (3, 6, 9) else ""), spelling]


def _counted(text: pl.Series, table: Table, options: ReadOptions, used: set[str], alone: bool) -> pl.Series:
    """Reads spreadsheet serials, Unix times, or a simulation's clock that starts at zero."""
    if not any(map(is_number, text.head(200))):
        return pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    count = numbers(text, table, options)
    typical = count.filter(count != 0).median()
    for low, high, size, zero in _COUNTS:
        if isinstance(typical, float) and low <= typical < high and not (options.unit and low < 1e6):
            used.update(() if zero else [_UNIX_TIME])
            milliseconds = pl.when(count.is_between(low, high)).then((count * size + zero) * 1000)
            return pl.select(milliseconds.round().cast(pl.Int64, strict=False) * 1000).to_series()
    if not alone or typical is None:
        return pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
    if options.unit is None:
        raise ask_unit(f"The times in {text.name!r} are numbers, such as {text[-1]}. In which unit?")
    return (count * SECONDS_PER[options.unit] * MICROSECONDS).round().cast(pl.Int64, strict=False)


def _is_day_first(columns: Sequence[pl.Series], notes: list[str]) -> bool:
    cells = pl.concat([cells.alias("text") for cells in columns], rechunk=False)
    for part in (cells.gather_every(len(cells) // 20_000 + 1), cells):
        dates = part.filter(part.str.contains(_DAY_AND_MONTH))
        days_first, months_first = (
            dates.filter(dates.str.contains(start + _PAST_TWELVE)) for start in (r"^\s*", r"^\s*\d\d?[-./] ?")
        )
        if len(days_first) or len(months_first):
            break
    choices = [Choice("true", "day first: 01/02 is 1 February"), Choice("false", "month first: 01/02 is 2 January")]
    if len(days_first) and len(months_first):
        message = f"Some dates put the day first ({days_first[0]}) and some the month ({months_first[0]})."
        raise Ambiguous(f"{message} Correct the wrong ones, or say which are right.", "day_first", choices)
    if len(dates) and dates.str.contains(r"^\s*\d\d-\d\d-\d\d\b").all():
        raise Ambiguous(
            f"Does {dates[0]} start with the day or the month? If with the year, write it in full.",
            "day_first",
            choices,
        )
    if len(days_first) or len(months_first) or dates.is_empty():
        return months_first.is_empty()
    if dates.str.contains(r"^\s*\d\d?\.").all():
        notes.append(f"Dates with dots, such as {dates[0]}, are read day first.")
        return True
    raise Ambiguous(
        f"Does {dates[0]} start with the day or the month? No date in the file tells.", "day_first", choices
    )
