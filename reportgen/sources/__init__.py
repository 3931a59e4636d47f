"""Turn files and in-memory tables into validated arrays. Start at `report_inputs.py`, then `pipeline.py`."""
