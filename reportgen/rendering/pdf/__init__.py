"""Printing HTML to PDF."""
