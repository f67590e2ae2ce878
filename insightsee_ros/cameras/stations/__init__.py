"""Aligning a frame to the picture of a station, which is a place where the robot stops to look."""
