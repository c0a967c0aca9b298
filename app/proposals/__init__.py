"""Proposals: what they say, and how a person approves, edits or rejects one."""
