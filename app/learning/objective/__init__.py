"""What a case is worth: one interface for the reward, the time taken, each guardrail and each metric."""
