"""The frozen result of an evaluation, and `report.json`, in which it is stored."""
