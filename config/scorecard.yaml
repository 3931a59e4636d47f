# yaml-language-server: $schema=settings.schema.json
#
# For a credit scorecard, where few points mean a high risk. The report has the score bands, Gini and KS.
#   reportgen run -c scorecard.yaml

model:
  name: Application scorecard
  version: "1"
  purpose: Decides which loan applications are refused or referred.

data:
  source: holdout.csv
  label: label                        # 1: the loan went bad
  score: points
  direction: lower                    # flagged at or below the threshold

# The development sample, and a later period that the scorecard never saw. The verdict is about `data`.
datasets:
  train: {source: train.csv, training: true}
  validation: {source: validation.csv}
  out_of_time: {source: out_of_time.csv}

thresholds: {refuse: 520, refer: 600}
bands: [refuse, refer, accept]        # what falls between the thresholds

gates:
  ranks_well: {metric: gini, at_least: 0.4}
  separates: {metric: ks, at_least: 0.3}
  refuses_few: {metric: pass_rate, at_least: 0.7}
  accepts_safely: {metric: prevalence, slice: band, group: accept, at_most: 0.02}
  holds_later: {metric: gini, dataset: out_of_time, at_least: 0.4}
  not_overfit: {metric: gini, against: train, max_worsening: 0.1}
  stable: {metric: psi, dataset: out_of_time, against: train, at_most: 0.1}
  # equal_refusals: {metric: fpr, slice: group, max_gap: 0.05}
  # four_fifths: {metric: pass_rate, slice: group, min_ratio: 0.8}

# slices:
#   group: {column: group, reference: A}
#   quarter: {column: applied_on, every: quarter}

report:
  signers: [Model owner, Credit risk, Model validation]
  per: {cases: applicants, positive: defaulters}

approval: {distinct_signers: true}    # one person fills one role
