"""Making predictions with a logged model, for `--predict`."""
