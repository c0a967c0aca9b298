"""One model of the variants' effects on an objective, which allows for cases that still run."""
