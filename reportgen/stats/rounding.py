"""Two numbers this close are one: 0.7 - 0.8 meets a limit of -0.1, and 0.29 of 100 cases is 29."""

ROUNDING = 1e-12
