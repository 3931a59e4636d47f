"""Two classes: a score or a decision on one yes-or-no question."""
