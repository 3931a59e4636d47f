"""What each command does and prints. `cli.py` holds the flags and loads these only when one runs."""
