"""People's decisions on a report."""
