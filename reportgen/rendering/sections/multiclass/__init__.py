"""The sections that only a report on three or more classes has."""
