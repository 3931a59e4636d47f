"""The task for two classes. What it shares with the other classifiers is in `classification/`."""
