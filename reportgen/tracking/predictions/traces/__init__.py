"""Read a run of `mlflow.genai.evaluate` as a table of grades. Start at `graded_traces.py`."""
