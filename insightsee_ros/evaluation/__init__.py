"""Offline evaluation: datasets and bags in; a run folder, a report and a gate's verdict out."""
