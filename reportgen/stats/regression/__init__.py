"""The metrics of a predicted number, and their intervals."""
