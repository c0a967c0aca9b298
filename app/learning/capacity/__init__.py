"""Variants that draw on the same people or machines, so that one case's gain can be another's wait."""
