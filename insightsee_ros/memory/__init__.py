"""Searching the past by words: in the node's memory, and in bags, folders and records.

All of them go the same way. `selection.py` keeps a frame when the view has changed, `store.py` holds it with its
vector, `ranking.py` orders the frames by the words, and `stays.py` has the best few checked by `checks.py`.
"""
