"""Reducing a Spark DataFrame to counts."""
