"""These tests run against the same fake engines as those of the clients."""

from tests.engines.conftest import client_for, engine, experiment, fake, kind, pauses, settings

__all__ = ["client_for", "engine", "experiment", "fake", "kind", "pauses", "settings"]
