"""What the name of a column or of a status means in engines, mining tools, ticket systems and spreadsheets."""

import re
import unicodedata
from enum import Enum, auto
from functools import lru_cache

from app.history.options import Unit


class Moment(Enum):
    START = auto()
    END = auto()
    EVENT = auto()
    UPDATE = auto()
    OTHER = auto()  # A deadline, a plan or a birthday is never a time at which work happened.


class Meaning(Enum):
    FINISHED = auto()
    OPEN = auto()
    CANCELLED = auto()


def _any_word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_ID = r" ?(?:id|identifier|key|no|nr|num|number|nummer|ref|reference|name)"
_SUBJECT = r"ticket|issue|incident|order|request|application|claim|instance|process|workflow|job|auftrags?|antrags?"
# The patterns that name a case most clearly come first.
_CASE_NAMES = (
    re.compile(
        rf"(?:case )?case concept name|(?:case|trace|fall|vorgangs?|dossier|caso|zaak)(?:{_ID})?"
        rf"|proc(?:ess)? ?inst(?:ance)?(?:{_ID})?"
    ),
    re.compile(rf"(?:{_SUBJECT})(?:{_ID})?|number|(?!.*\bcase (?:definition|instance|execution)).* case ?(?:id|key)"),
    re.compile(rf"(?:.* )?{_ID}(?<!name)|.*nummer"),
)
_ACTIVITY = re.compile(
    r"concept name|(?:activity|act|event|task|step|action|aktivitat|activite|actividad|schritt)(?: ?name| en| de)?"
)
# SAP has short technical names: ERDAT, UDATE and CPUDT for dates, and ERZET, UTIME and CPUTM for times of day.
_SAP_DATE = r"[a-z]{2,3}dat|[a-z]date|cpudt"
_TIME_OF_DAY = r"[a-z]{0,3}(?:zet|zeit|uhr|tim|time)|cputm"
_START = (
    r"start\w*|begin\w*|began|creat\w*|open|opened|submitted|received|reported|arriv\w*|from|first"
    r"|anfang\w*|erstell\w*|eingang\w*|eroffn\w*|angelegt|von|debut|inicio|inizio"
)
_END = (
    r"end(?:e|ed|time|date|datum|zeit\w*)?|complet\w*|clos\w*|resol\w*|solved|finish\w*|done|stop\w*|until"
    r"|abschluss\w*|abgeschlossen|geschlossen|beendet|erledigt|bis|fin|fim|fine|einde?|cloture"
)
_END_OF_CASE = re.compile(
    rf"(?:(?:case|process|actual|date|time) )?(?:{_END})(?: (?:date|time|timestamp|at|on|am|utc))*"
)
_MOMENTS = {
    Moment.OTHER: _any_word(
        r"due\w*|deadline|plan\w*|expected|estimated|target|sla|removal|birth\w*|dob|viewed|export\w*|expir\w*|valid"
        r"|fallig\w*|frist|soll\w*|geplant\w*|geburt\w*|echeance"
    ),
    Moment.UPDATE: _any_word(r"updated?|modified|changed|geandert|aktualisiert"),
    Moment.START: _any_word(_START),
    Moment.END: _any_word(_END),
    Moment.EVENT: _any_word(
        rf"\w*time|timestamp|ts|date|when|datum|zeit\w*|fecha|horodatage|{_SAP_DATE}|{_TIME_OF_DAY}"
    ),
}
_DURATION = _any_word(
    r"durations?|elapsed|(?:lead|cycle|throughput|turnaround|resolution|processing|handling|total|run) ?time|tat"
    r"|time (?:to|taken)|\w*dauer|(?:durchlauf|bearbeitungs|lauf)zeit|duree|duracion|duracao|durata|doorlooptijd"
)
UNIT_WORDS: dict[Unit, str] = {
    "milliseconds": r"ms|msecs?|millis|milliseconds?|millisekunden?",
    "seconds": r"s|secs?|seconds?|sek|sekunden?|secondes?|segundos?",
    "minutes": r"m|mins?|minutes?|minuten|minutos?",
    "hours": r"h|hrs?|hours?|std|stunden?|heures?|horas?",
    "days": r"d|days?|tage?n?|jours?|dias?|dagen",
    "weeks": r"w|wks?|weeks?|wochen?|semaines?|semanas?",
}
_UNITS = {unit: _any_word(pattern) for unit, pattern in UNIT_WORDS.items()}
_STATUS = re.compile(
    r"(?:(?:case|ticket|incident|issue|order|process|instance|current) )*(?:status|state|zustand|statut|estado)"
)
# The first match counts: "Closed - cancelled" is cancelled. A rejection is a decision, so that case ran to its end.
_MEANINGS = {
    Meaning.CANCELLED: _any_word(
        r"cancel\w*|terminated|abort\w*|withdrawn|abandoned|deleted?|void\w*|duplicate|failed|skipped|won t \w+"
        r"|closed incomplete|storn\w*|abgebrochen|zuruckgezogen|annul\w*|geannuleerd"
    ),
    Meaning.OPEN: _any_word(
        r"(?:re)?open(?:ed)?|active|running|new|progress|pending|hold|\w*waiting|suspended|to ?do|backlog|assigned"
        r"|queued|ongoing|started|wip|(?:in|under) review|not \w+|un(?:resolved|finished)|incomplete"
        r"|processing|blocked|incident|offen|neu|bearbeitung|laufend|aktiv|wartend|ouvert|en cours|abierto|pendiente"
        r"|indeterminate|proposed|in arbeit|zu erledigen|aufgaben|a faire"
    ),
    Meaning.FINISHED: _any_word(
        r"complete\w*|closed|done|(?:re)?solved|finished|ended|approved|rejected|declined|denied|paid|delivered"
        r"|fulfilled|success\w*|succeeded|abgeschlossen|geschlossen|erledigt|beendet|fertig|gelost|genehmigt"
        r"|abgelehnt|termine|ferme|resolu|cerrado|resuelto"
    ),
}
# After these lifecycle transitions, an activity has yet to end.
UNDER_WAY = frozenset({"schedule", "assign", "reassign", "start", "started", "suspend", "resume"})
# These end the whole case. `ate_abort` and `withdraw` end only an activity, and finished cases are full of them.
ABORTS_CASE = frozenset({"pi_abort", "abort_case"})
_DAY_OR_CLOCK = re.compile(r"date|time|datum|uhrzeit|zeit|day|tag|\b(?:of|on|at|am|um)\b|(?:dat|zet|uhr|tim|dt|tm)$|\s")
_KNOWN_LATER = _any_word(r"outcome|result|resolution|label|variant|status|state|reason|events|activities")
_CODE = _any_word(
    r"\w*code|zip|plz|\w*category|\w*kategorie|\w*type?|kind|class|group|gruppe|team|department|branch|location|region"
    r"|country|channel|product|resource|user|clerk|customer|vendor|supplier"
)


@lru_cache(maxsize=8192)
def words(text: str) -> str:
    """`START_TIME_`, `startTime` and `Start time` are all "start time"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:200])
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", plain.casefold()))


def case_rank(name: str) -> int | None:
    """Gives 0 for a name that says "case", 1 for what a case is about, and 2 for any other identifier."""
    return next((rank for rank, pattern in enumerate(_CASE_NAMES) if pattern.fullmatch(words(name))), None)


def moment(name: str) -> Moment | None:
    return next((kind for kind, pattern in _MOMENTS.items() if pattern.search(words(name))), None)


def is_event_time(name: str) -> bool:
    """Whether the name means the time of an event and nothing else."""
    return words(name).replace(" ", "") in ("timetimestamp", "timestamp", "eventtime", "eventtimestamp", "zeitstempel")


def is_named_as_time(name: str) -> bool:
    """Only under such a name can a number be a time, and not an amount or an id."""
    says_when = moment(name) is not None and case_rank(name) is None and not re.search(r"\bby\b", words(name))
    return says_when and (not is_duration(name) or bool(re.search("epoch|unix|stamp|start|end", words(name))))


def is_time_of_day(name: str) -> bool:
    """Whether the name says "time" and nothing else. A repeated name has its column's number after it."""
    return bool(re.fullmatch(rf"(?:{_TIME_OF_DAY})(?: \d+)?", words(name)))


def is_end_of_case(name: str) -> bool:
    """Whether the name means the time at which a case ended. "End user" and "Closed by" do not."""
    return bool(_END_OF_CASE.fullmatch(words(name))) and not is_end_reason(name)


def is_custom_field(name: str) -> bool:
    """Jira marks the fields that a team has added, and an export has hundreds of them."""
    return words(name).startswith("custom field ")


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column \d+", name))


def is_about_case(name: str) -> bool:
    """Mining tools mark the attributes of a whole case as `case:name` or `(case) name`."""
    return name.casefold().startswith(("case:", "(case)"))


def unit(name: str) -> Unit | None:
    found = [unit for unit, pattern in _UNITS.items() if pattern.search(words(name))]
    return found[0] if len(found) == 1 else None


def is_duration(name: str) -> bool:
    # "Days" counts time; "day" and "hour" tell when.
    counts_time = unit(name) is not None and re.search(r"(?:[sn]|tage|\b[hd]|\bsec)\b", words(name)) is not None
    return (counts_time or bool(_DURATION.search(words(name)))) and moment(name) is not Moment.OTHER


def is_activity(name: str) -> bool:
    return bool(_ACTIVITY.fullmatch(words(name)))


def is_lifecycle(name: str) -> bool:
    return words(name) in ("lifecycle transition", "lifecycle", "life cycle", "transition", "event type")


def is_status(name: str) -> bool:
    return bool(_STATUS.fullmatch(words(name)))


def is_status_category(name: str) -> bool:
    """Jira and Azure DevOps sort the statuses that teams invent into a few fixed categories."""
    return words(name).replace(" ", "") in ("statuscategory", "statecategory", "statuskategorie")


def is_unit_column(name: str) -> bool:
    return bool(re.fullmatch("(?:duration )?(?:time )?(?:units?|einheit|unite|unidad)", words(name)))


def cancels(column: str, value: str) -> bool:
    """Engines give a delete reason, in free text, to what did not run to its end. Jira has a resolution."""
    if words(column) == "delete reason":
        return meaning(value) is not Meaning.FINISHED
    return meaning(value) is Meaning.CANCELLED


def is_end_reason(name: str) -> bool:
    return words(name) in ("delete reason", "resolution", "outcome", "close code", "resolution code")


def is_known_later(name: str) -> bool:
    """Context must be known when a case starts."""
    return bool(_KNOWN_LATER.search(words(name))) or is_duration(name) or moment(name) is Moment.END


def is_code(name: str) -> bool:
    """Whether numbers in this column only name things, so that their order means nothing. The last word tells."""
    return bool(_CODE.fullmatch(words(name).rpartition(" ")[2]))


def is_usual(name: str) -> bool:
    """Whether histories often have a column of this name."""
    return case_rank(name) is not None or bool(moment(name)) or is_duration(name) or is_activity(name)


def subject(name: str) -> str:
    """What a date or a time is about. It is the same for "Start date" and "Start time", or ERDAT and ERZET."""
    return _DAY_OR_CLOCK.sub("", words(name))


def meaning(status: str) -> Meaning | None:
    return next((kind for kind, pattern in _MEANINGS.items() if pattern.search(words(status))), None)
