"""A classifier: one of a few answers, learned from labelled pictures of each."""
