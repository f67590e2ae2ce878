"""A finished run's figures, for a terminal and for a browser."""
