"""Which column plays which role, and lining up the rows of several tables."""
