"""The pages that create an experiment."""
