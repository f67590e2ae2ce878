"""Benchmarks and users' sheets, as Items."""
