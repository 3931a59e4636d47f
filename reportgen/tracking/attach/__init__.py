"""Putting a report on its run and model version."""
