"""Reads BPMN files, compares two of them, and draws them. It knows no database, engine or page."""
