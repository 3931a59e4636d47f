"""What a document says and draws of a model that predicts a number."""
