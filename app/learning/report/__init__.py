"""What a person reads: evidence, impact, charts, sentences, warnings and what-if."""
