"""From Predictions to a Report."""
