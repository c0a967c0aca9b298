"""Reads the past cases of a process from an exported file.

`reader.read_history` is the way in. `formats` turns the file into a table of text, and `interpretation` finds the
cases and their durations in that table.
"""
