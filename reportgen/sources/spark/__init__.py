"""Reduce a Spark DataFrame to a table of counts on the cluster. Start at `counting.py`."""
