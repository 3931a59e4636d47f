"""Mailing a report over SMTP, and the receipts that say who has it."""
