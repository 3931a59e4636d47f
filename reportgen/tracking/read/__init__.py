"""Finding and downloading the predictions that a run holds."""
