"""Which parts of which files to measure, where, and what is already known."""
