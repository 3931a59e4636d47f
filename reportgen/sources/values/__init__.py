"""Read cells as numbers, categories, dates, ids or vectors."""
