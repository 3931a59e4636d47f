"""Statistics on plain NumPy arrays: the metric registry, the intervals and the tests."""
