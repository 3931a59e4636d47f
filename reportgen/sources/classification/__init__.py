"""Read a classifier's labels and outputs as arrays over one list of classes."""
