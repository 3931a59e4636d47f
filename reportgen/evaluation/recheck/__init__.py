"""Holding a signed report against new data, with no threshold solved anew. Start at `reassess.py`."""
