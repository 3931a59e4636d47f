"""A classifier's labels and outputs as arrays over one set of classes."""
