"""One deadline over queue, frame and strategy."""
