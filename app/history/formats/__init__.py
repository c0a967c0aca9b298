"""Turns a file into a `Table` of text, with one module for each format.

A new format needs a module here and a branch in `detection.py`, which tells the formats apart by their first bytes.
"""
