"""People's decisions on a report, where they leave a version, and whether it may be promoted."""
