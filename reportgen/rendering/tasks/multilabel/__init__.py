"""The words and sections of a report on cases that can have several labels."""
