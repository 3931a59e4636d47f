"""What a document may say. It leaves the company, while `report.json` and `metrics.csv` stay."""
