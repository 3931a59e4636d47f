"""Reports and their records in MLflow. Tags, links and signed copies are views of the records."""
