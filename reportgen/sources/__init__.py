"""From files and in-memory tables to validated arrays. Start at `tables_to_inputs.py`."""
