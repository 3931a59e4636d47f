"""The sections that only a report on two classes has."""
