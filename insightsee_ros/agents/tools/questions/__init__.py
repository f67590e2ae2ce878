"""Reads from a question which things it names, and what it asks about them."""
