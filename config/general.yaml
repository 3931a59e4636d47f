# yaml-language-server: $schema=settings.schema.json
#
# A starter for any classifier. Copy it beside your predictions, set the three lines under data, and run
#   reportgen run -c general.yaml
# Paths start at this file. Every key is described in docs/settings.md.

model:
  name: My classifier
  version: "1"
  purpose: Say in one sentence what the model decides, and for whom.
  # uri: models:/my-classifier/1      # where --attach puts the report

data:
  source: predictions.csv             # or a folder, a glob, runs:/ID/PATH, models:/NAME/VERSION
  label: label                        # the truth
  score: score                        # higher means more likely positive
  # positive: churn                   # needed unless labels are 0/1, true/false or yes/no
  # cluster: customer_id              # if one customer has several rows
  # missing: drop                     # leave out rows without a label or score; the report says how many

# A case is flagged when its score is at or above the threshold. Page 1 and the gates use the first.
thresholds: [0.5, 0.3, 0.7]

# Agree on the limits before you see the results. A gate passes only if its whole 95% interval meets the
# limit, so a small test set gives "inconclusive". Without gates the report says "not assessed".
gates:
  catches_enough: {metric: recall, at_least: 0.7}
  flags_are_right: {metric: precision, at_least: 0.7}
  # no_regression: {metric: average_precision, max_worsening: 0.01}

# champion: {score: score_in_use}     # the model in use, as another column of the same table

# slices:
#   region: {column: region}
#   month: {column: created_at, every: month}

report:
  signers: [Model owner, Reviewer]

# email: {from: models@example.com, to: [risk@example.com]}

approval: {distinct_signers: true}    # one person fills one role
