"""The calls that an engine makes for every case: which variant it gets, and how it ended."""
