"""What reading from MLflow and writing to it share. MLflow itself loads only inside `connect`."""
