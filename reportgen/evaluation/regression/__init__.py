"""The task for a predicted number: how far off it is, in which direction, and where."""
