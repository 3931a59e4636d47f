"""The shorter documents: a model's own claims, a comparison of runs and a recheck."""
