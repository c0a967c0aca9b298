"""Messages to other systems: which events cause one, and how it is delivered."""
