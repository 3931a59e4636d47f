"""The numbers, on plain numpy arrays."""
