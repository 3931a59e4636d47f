"""The words and sections of a report on two classes."""
