"""`reportgen serve`: review pages and the registry's webhook. All that lasts is kept in MLflow."""
