"""Findings about a regression whose rows have dates."""
