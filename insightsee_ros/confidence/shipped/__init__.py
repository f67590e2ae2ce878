"""What holds for a user who has no calibration: one that we ship for each embedded model, and limits for guesses."""
