"""What several of the console's pages use."""
