"""What cells mean: numbers, categories, dates, ids and vectors."""
