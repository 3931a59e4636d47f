"""Sign-off reports for classifiers."""
