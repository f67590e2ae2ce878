"""Learns what a scene normally looks like, and how much a new picture of it may differ."""
