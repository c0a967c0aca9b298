"""What the effects justify: proof, winners, recommendations and the guardrails' flags."""
