"""Store reports and approval records in MLflow, and keep the tags and signed PDFs in line with them."""
