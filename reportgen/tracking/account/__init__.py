"""Read what MLflow recorded about a model, without loading it. Start at `read_account.py`."""
