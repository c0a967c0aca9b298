"""Continuous parameters: the noise that explores them, and what is learned from it. See docs/how-to/parameters.md."""
