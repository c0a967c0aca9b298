"""Learning runs: when one is due, who may do it, and how it becomes a proposal."""
