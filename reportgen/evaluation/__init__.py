"""The evaluation turns Predictions into a Report.

Start at `assess.py`; `task.py` says what differs by task.
"""
