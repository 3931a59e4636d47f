{
 "data": {
  "description": "Synthetic payments",
  "date": "day"
 },
 "thresholds": {
  "review": 0.5
 },
 "datasets": {
  "train": {
   "training": true
  }
 },
 "metrics": {
  "profit": {
   "formula": "(200 * tp - 10 * fp) / rows",
   "label": "Profit per case",
   "better": "higher"
  },
  "latency": {
   "mean_of": "latency",
   "better": "lower"
  }
 },
 "gates": {
  "finds": {
   "metric": "recall",
   "at_least": 0.6
  },
  "pays": {
   "metric": "profit",
   "at_least": 20
  },
  "not_overfit": {
   "metric": "roc_auc",
   "against": "train",
   "max_worsening": 0.2
  },
  "no_worse": {
   "metric": "roc_auc",
   "max_worsening": 0.2
  }
 },
 "report": {
  "signers": [
   "Owner",
   "Risk"
  ],
  "one_page": true,
  "params": [
   "*depth*"
  ],
  "omit": [
   "glossary"
  ]
 },
 "model": {
  "risk_tier": "High"
 },
 "champion": {
  "source": "models:/frozen@champion"
 },
 "approval": {
  "url": "https://reviews.example.com",
  "approvers": {
   "Risk": [
    "risk@example.com"
   ]
  }
 },
 "email": {
  "from": "models@example.com",
  "to": [
   "team@example.com"
  ]
 }
}
