"""The demo that the console offers."""
