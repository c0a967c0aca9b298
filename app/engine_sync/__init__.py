"""Keeps experiments in step with their BPM engines: deploying variants, starting cases and collecting their ends."""
