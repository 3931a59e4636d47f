"""Report in, documents out."""
