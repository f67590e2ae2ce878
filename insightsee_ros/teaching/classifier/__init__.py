"""Teaching a classifier from labelled pictures of each answer."""
