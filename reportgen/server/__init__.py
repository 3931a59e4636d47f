"""`reportgen serve`: the review pages and the registry's webhook. All lasting state is kept in MLflow."""
