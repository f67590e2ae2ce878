"""How far a confidence can be trusted: measuring it, calibrating it, and choosing when to abstain."""
