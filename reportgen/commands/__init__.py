"""One file a command: its flags, and what it prints. Each imports its workflow only when it runs."""
