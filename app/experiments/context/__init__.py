"""What is known of a case when it starts, and how that sorts cases into declared segments or into rules."""
