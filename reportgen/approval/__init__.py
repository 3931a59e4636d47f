"""The rules of approval: people's decisions on a report, and whether its version may be promoted."""
