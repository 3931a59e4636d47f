"""The commands: their flags, and what they print.

A command imports its workflow only when it runs, so that `--help` loads no heavy library.
"""
