"""Reads a round gauge with one needle, as `insightsee teach` has learned it."""
