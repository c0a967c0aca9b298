"""Writes the wrapper: the BPMN model in which a case starts, gets its variant, runs it and is reported."""
