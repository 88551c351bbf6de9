"""A user's own tools, simulated from recordings. No real tool is ever called."""
