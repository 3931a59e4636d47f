"""The words and sections of a report on three or more classes."""
