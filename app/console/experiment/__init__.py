"""The tabs of one experiment, and the actions on it."""
