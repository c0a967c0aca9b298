"""HTTP clients for BPM engines, with one module for each kind. They know nothing of experiments or the database."""
