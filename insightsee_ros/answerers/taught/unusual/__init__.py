"""Notices what differs from pictures of a normal scene, by comparing patches. Classifiers do that too."""
