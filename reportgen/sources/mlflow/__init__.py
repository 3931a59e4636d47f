"""Predictions that a run holds, or that a logged model makes on request."""
