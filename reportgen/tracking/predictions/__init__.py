"""Predictions in MLflow: logging them, finding and downloading them, and making them with a logged model."""
