"""The Time section of the New experiment form: the deadline and the calendar."""

from typing import Any

from app.calendars.settings import DAYS
from app.console.shared.forms import Form
from app.experiments.settings import ExperimentSettings

HOUR = 3600
USUAL_WEEK = {"opens": "09:00", "closes": "17:00"} | dict.fromkeys(DAYS[:5], "on")
_INPUTS = {
    "deadline.within": "deadline_hours",
    "calendar": "timezone",
    "calendar.timezone": "timezone",
    "calendar.hours": "closes",
    "calendar.hours.0": "opens",
    "calendar.hours.1": "closes",
    "calendar.holidays": "holidays",
}


def time_settings(form: Form) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    if (within := form.seconds("deadline_hours", HOUR)) is not None:
        settings["deadline"] = {"within": within}
    if "working_time" in form.values:
        if not (days := [day for day in DAYS if day in form.values]):
            form.refuse("days", "Choose at least one day")
        settings["calendar"] = {
            "timezone": form.value("timezone").strip(),
            "days": days or DAYS,
            "hours": [form.value(name).strip() for name in ("opens", "closes")],
            "holidays": form.value("holidays").strip() or None,
        }
    return settings


def time_inputs(settings: ExperimentSettings) -> dict[str, Any]:
    """Return the inputs that give these settings."""
    inputs: dict[str, Any] = {"deadline_hours": settings.deadline and settings.deadline.within / HOUR}
    if calendar := settings.calendar:
        inputs |= {"working_time": True, "timezone": calendar.timezone, "holidays": calendar.holidays}
        inputs |= {"opens": calendar.hours[0], "closes": calendar.hours[1]} | {
            day: day in calendar.days for day in DAYS
        }
    return inputs


def time_input(field: str) -> str | None:
    """Return the name of the input beside which an error in this field of the settings is shown."""
    return _INPUTS.get(field)
