"""A signed report held against new data, with nothing solved anew. Start at `reassess.py`."""
