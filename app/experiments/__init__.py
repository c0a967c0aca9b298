"""What an experiment is: its settings, segments, history, counts and audit trail. All other use cases build on this."""
