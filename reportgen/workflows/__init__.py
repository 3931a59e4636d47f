"""Whole jobs. Each picks the source and calls the layers below in order."""
