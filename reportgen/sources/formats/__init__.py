"""One reader per file format. Each gives columns of cells as they are stored."""
