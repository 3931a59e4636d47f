"""Many models on the same rows: which is best, and which cannot be told from it. Start at `rank.py`."""
