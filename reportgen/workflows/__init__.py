"""Whole jobs, such as `run` and `promote`. Each one calls the lower layers in order."""
