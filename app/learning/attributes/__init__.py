"""Open attributes: what they say of a case beforehand, and where they change the best variant."""
