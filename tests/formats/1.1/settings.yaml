{
 "task": "binary",
 "data": {
  "description": "Synthetic payments",
  "date": "day",
  "direction": "higher",
  "ignore_labels": [
   "-100"
  ]
 },
 "thresholds": {
  "block": 0.9,
  "review": 0.5
 },
 "operating": "review",
 "bands": [
  "block",
  "review",
  "pass"
 ],
 "slices": {
  "region": {
   "column": "region",
   "reference": "north"
  }
 },
 "explore": [
  "region"
 ],
 "gates": {
  "finds": {
   "metric": "recall",
   "at_least": 0.6
  },
  "even": {
   "metric": "fpr",
   "slice": "region",
   "max_gap": 0.3
  },
  "north": {
   "metric": "recall",
   "slice": "region",
   "group": "north",
   "at_least": 0.5
  }
 },
 "report": {
  "signers": [
   "Owner",
   "Risk"
  ],
  "one_page": true,
  "terms": "general",
  "request": "Approve it for card payments.",
  "texts": {
   "zh": {
    "title": "模型审批"
   }
  }
 },
 "approval": {
  "distinct_signers": true,
  "link_days": 7
 },
 "email": {
  "from": "models@example.com",
  "to": [
   "team@example.com"
  ]
 }
}
