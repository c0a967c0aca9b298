"""Figures other than duration that join the reward or act as a guardrail. docs/how-to/metrics.md has more."""
