# yaml-language-server: $schema=settings.schema.json
#
# For a team that can review only so many cases. The threshold follows from that capacity, and the report
# shows what the limit costs.
#   reportgen run -c fraud-review.yaml

model:
  name: Fraud detector
  version: "1"
  purpose: Picks the transactions that the fraud team reviews.

data:
  source: holdout.csv
  label: label
  score: score
  # cluster: customer_id              # if one customer has several transactions
  # weight: weight                    # if honest transactions were sampled: 10 for one kept in ten

tuning: {source: validation.csv}      # the rules are solved here, then frozen

thresholds:
  review: {capacity: 0.02}            # the lowest threshold that flags at most 200 in 10,000
  cheapest_staffed: {best: cost, capacity: 0.02}
  cheapest: {best: cost}              # with no limit on the team
operating: review

costs:
  false_positive: 10                  # one review that finds nothing
  false_negative: 200                 # or the column with each transaction's amount
  currency: EUR

gates:
  catches_fraud: {metric: recall, at_least: 0.55}
  alerts_worth_reviewing: {metric: precision, at_least: 0.5}
  affordable: {metric: cost_per_case, at_most: 2}     # per transaction, so that fewer rows cannot help
  # no_regression: {metric: average_precision, max_worsening: 0.01}
  # every_region: {metric: recall, slice: region, at_least: 0.4, blocking: false}

# champion: {score: score_in_use}     # or {source: "models:/fraud@champion"}, with data.id set

# slices:
#   region: {column: region}
#   size: {column: amount, bins: [100, 1000]}
#   month: {column: created_at, every: month}

report:
  signers: [Model owner, Fraud operations, Model risk]
  per: {count: 10000, cases: transactions, positive: frauds}

approval: {distinct_signers: true}    # one person fills one role
