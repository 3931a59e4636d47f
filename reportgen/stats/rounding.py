"""The gap below which two numbers count as equal, so that 0.7 - 0.8 meets a limit of -0.1."""

ROUNDING = 1e-12
