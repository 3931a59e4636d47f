"""What a document may disclose. Documents leave the company, while `report.json` and `metrics.csv` stay."""
