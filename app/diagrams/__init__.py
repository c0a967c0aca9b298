"""Keeps each variant's BPMN model, and compares it with the default's."""
