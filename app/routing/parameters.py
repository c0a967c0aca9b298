"""The parameter values that a new case gets."""

from app.experiments.parameters import Values, values_without_noise
from app.learning.parameters.noise import Draw, draw_value
from app.routing.plans import Plan
from models.instances import Reason


def choose_values(
    plan: Plan, key: str, segment: int | None, variant: int, reason: Reason
) -> tuple[Values | None, dict[str, Draw] | None]:
    """Return the parameter values, and a record of how each was drawn if a batch added noise to it."""
    declared = plan.design.settings.variants[variant]
    if not declared.parameters:
        return None, None
    if segment is None or reason == "stopped":
        return values_without_noise(plan.design, variant, {}), None
    if plan.decided_values and not plan.is_drawn(reason):
        return plan.decided_values[segment], None
    values, draws = values_without_noise(plan.design, variant, plan.gaussians[segment]), {}
    if plan.is_drawn(reason):
        for name, each in declared.parameters.items():
            if each.span:
                gaussian = plan.gaussians[segment][declared.key][name]
                draws[name] = draw_value(gaussian, each.min, each.max, plan.draw(key, f"parameter {name}"))
                values[name] = draws[name]["value"]
    return values, draws or None
