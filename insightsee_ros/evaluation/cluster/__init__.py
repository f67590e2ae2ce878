"""An evaluation whose models are on the workers of a Ray cluster."""
