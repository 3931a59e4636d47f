"""One reader for each file format. Each gives columns of cells as they are stored. Start at `table.py`."""
