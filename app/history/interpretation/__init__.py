"""Finds out what a table means: which columns matter, how long each case took, and whether it has ended.

Nothing here depends on the format that the table came from.
"""
