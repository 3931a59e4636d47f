# Synthetic data.
model: {name: Format 1, version: "1.10", owner: Model owner, purpose: Stays readable., intended_use: Tests., limitations: [It is synthetic.]}
data: {source: test.csv, label: label, positive: 1, score: score, scale: probability, id: id, weight: weight, cluster: customer, missing: drop, encoding: utf-8}
tuning: {source: tuning.csv}
champion: {name: Earlier, score: old, thresholds: {block: 0.85}}
thresholds:
  review: {capacity: 0.25}
  cheapest: {best: cost, capacity: 0.4}
  unmet: {best: recall, at_least: {precision: 0.99}}
  block: 0.9
operating: review
costs: {false_positive: 10, false_negative: amount, currency: EUR}
beta: 2
prevalence: 0.1
slices:
  region: {column: region}
  size: {column: amount, bins: [100]}
  month: {column: day, every: month}
gates:
  catches: {metric: recall, at_least: 0.7}
  no_regression: {metric: average_precision, max_worsening: 0.01}
  every_region: {metric: fpr, threshold: block, slice: region, at_most: 0.2, basis: estimate, blocking: false}
report:
  {language: en, title: Frozen report, accent: "#1f4e79", paper: Letter, confidentiality: Synthetic data, one_page: true,
   signers: [Model owner, Risk], per: {count: 1000, cases: payments, positive: frauds}}
email: {from: models@example.com, to: [risk@example.com], cc: [audit@example.com]}
