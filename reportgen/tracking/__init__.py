"""All that touches MLflow. MLflow itself loads only inside `connection.connect`."""
