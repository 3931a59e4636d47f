"""The task for three or more classes: each class against the rest, and the figures over all of them."""
