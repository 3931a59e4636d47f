"""Decide which rows are judged, and find rows that repeat a case."""
