"""Infer the task and the columns that the settings do not name. Start at `column_roles.py`."""
