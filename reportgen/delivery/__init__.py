"""Getting a report to its readers: the bundle on disk, MLflow, mail and sign-off."""
