"""The page on which a person reads and answers a proposal."""
