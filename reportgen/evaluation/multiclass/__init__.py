"""Three or more classes: each against the rest, and the metrics over all of them."""
