"""The scheduler, which does the work that no request waits for."""
