"""Reducing a Spark DataFrame to counts. Only this package imports pyspark."""
