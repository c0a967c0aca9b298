"""Who may do what: API tokens, and the people who sign in to the console."""
