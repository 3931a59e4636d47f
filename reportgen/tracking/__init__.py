"""All code that talks to MLflow. The library itself is imported only when a connection is opened."""
