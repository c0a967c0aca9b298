"""Reads an experiment's stored instances into the arrays that the learner takes."""
