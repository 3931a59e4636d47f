"""The writer of Word files. Start at `writer.py`; templates/word/ has the styles."""
