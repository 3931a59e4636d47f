"""Judging the gates, and the safeguards that can withhold a pass."""
