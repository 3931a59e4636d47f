"""From Predictions to a Report. Start at `assess.py`; what differs by task is behind `task.py`."""
