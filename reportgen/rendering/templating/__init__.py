"""Jinja: the HTML writer, the sandbox that it runs in, and the templates that a team supplies."""
