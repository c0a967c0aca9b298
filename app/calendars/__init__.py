"""Which time counts: all of it, or only an office's working hours."""
