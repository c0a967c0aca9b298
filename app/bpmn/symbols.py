"""BPMN's small signs, as SVG paths in a square of 20 units around the origin."""

_ENVELOPE = "M-8-5.5h16v11h-16zM-8-5.5 0 1l8-6.5"
_PENTAGON = "M0-8 8-2 5 7H-5L-8-2z"


def _circle(radius: float, y: float = 0) -> str:
    return f"M{-radius} {y}a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 {-2 * radius} 0"


TRIGGERS = {
    "message": _ENVELOPE,
    "timer": _circle(9) + "M2-6 0 0h5M0-9v2M9 0H7M0 9V7M-9 0h2",
    "error": "M-8 8-3-7 3 1 8-8 3 7-3-1z",
    "escalation": "M0-9 7 8 0 2-7 8z",
    "signal": "M0-9 8 6H-8z",
    "conditional": "M-6-8H6V8H-6zM-4-5h8M-4-2h8M-4 2h8M-4 5h8",
    "compensate": "M-1-6V6L-9 0zM7-6V6L-1 0z",
    "cancel": "M-8-5-5-8 0-3 5-8 8-5 3 0 8 5 5 8 0 3-5 8-8 5-3 0z",
    "link": "M-7-3h8v-4l7 7-7 7V3h-8z",
    "terminate": _circle(10),
}
SEVERAL_TRIGGERS = _PENTAGON

GATEWAYS = {
    "exclusiveGateway": "M-7-7 7 7M7-7-7 7",
    "parallelGateway": "M0-10v20M-10 0h20",
    "inclusiveGateway": _circle(10),
    "complexGateway": "M0-10v20M-10 0h20M-7-7 7 7M7-7-7 7",
    "eventBasedGateway": _circle(13) + _circle(10.5) + _PENTAGON,
}

TASKS = {
    "userTask": _circle(4, -5) + "M-8 9V6Q-8 1 0 1t8 5v3z",
    "manualTask": "M-9-2-4-7h6l-2 3h9v3H3h5v3H3h4v3H3h2v2H-9z",
    "serviceTask": _circle(3) + "M-2-9h4l1 3 3-1 3 4-2 3 2 3-3 4-3-1-1 3h-4l-1-3-3 1-3-4 2-3-2-3 3-4 3 1z",
    "scriptTask": "M-4-8H8C0-3 11 3 4 8H-8C-1 3-12-3-4-8zM-4-4h6M-3 0h6M-3 4h6",
    "businessRuleTask": "M-9-7H9V7H-9zM-9-3H9M-9 2H9M-4-3V7",
    "sendTask": _ENVELOPE,
    "receiveTask": _ENVELOPE,
}

COLLAPSED = "M-9-9H9V9H-9zM0-5V5M-5 0H5"
AD_HOC = "M-8 2q4-8 8-2t8-2"
LOOPS = {
    "loop": "M-4 6A7 7 0 1 1 3 6.5M-9 6h5V1",
    "parallel": "M-5-7V7M0-7V7M5-7V7",
    "sequential": "M-7-5H7M-7 0H7M-7 5H7",
}

DATA_STORE = "M-24-17c0-10 48-10 48 0v34c0 10-48 10-48 0zM-24-17c0 10 48 10 48 0M-24-11c0 10 48 10 48 0"  # 50 units.
