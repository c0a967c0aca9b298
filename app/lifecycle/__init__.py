"""Creating an experiment, moving it through its states, and deleting it."""
