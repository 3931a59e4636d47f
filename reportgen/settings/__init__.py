"""What the user asks for: the settings model, and reading it from files and flags."""
