"""Where the model fails: the groups of each slice, and the segments that a search turns up."""
