"""Notices by webhook and by email: which events cause one, who gets it, and how it is delivered."""
