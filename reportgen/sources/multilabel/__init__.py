"""Read cases that can have any number of labels."""
