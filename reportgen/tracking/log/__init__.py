"""Storing predictions on a run while a model trains."""
