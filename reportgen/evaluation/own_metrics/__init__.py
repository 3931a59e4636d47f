"""Measuring the means of columns and Python functions, for every task. Start at `with_own_metrics.py`."""
