"""What `reportgen serve` does: show a report, take an answer, list versions and follow up."""
