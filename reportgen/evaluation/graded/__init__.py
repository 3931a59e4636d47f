"""Measuring answers that were graded one by one. Start at `graded_task.py`."""
