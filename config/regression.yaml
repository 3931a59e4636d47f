# yaml-language-server: $schema=settings.schema.json
#
# A starter for a model that predicts a number. Copy it beside your predictions, set the three lines under
# data, and run
#   reportgen run -c regression.yaml
# Paths start at this file. Every key is described in docs/settings.md.

task: regression

model:
  name: My forecast
  version: "1"
  purpose: Say in one sentence what the model predicts, and for whom.
  # uri: models:/my-forecast/1        # where --attach puts the report

data:
  source: forecasts.csv               # or a folder, a glob, runs:/ID/PATH, models:/NAME/VERSION
  label: actual                       # the truth
  predicted: predicted
  # interval: {low: p05, high: p95, level: 0.9}    # the model's own range for each case
  # cluster: store_id                 # if one store, or one day, has several rows

tolerance: 10%                        # an error this small is fine; or a number in the label's unit

# Agree on the limits before you see the results. A gate passes only if its whole 95% interval meets the
# limit, so a small test set gives "inconclusive". Without gates the report says "not assessed".
gates:
  usually_close: {metric: within_tolerance, at_least: 0.8}
  small_in_total: {metric: wape, at_most: 0.1}
  # not_too_high: {metric: bias, at_most: 2}       # limits on bias and mae are in the label's unit
  # not_too_low: {metric: bias, at_least: -2}
  # no_worse: {metric: mae, max_worsening: 0.5}

# champion: {predicted: forecast_in_use}           # the model in use, as another column of the same table

# slices:
#   region: {column: region}
#   month: {column: created_at, every: month}

report:
  signers: [Model owner, Reviewer]
  # per: {cases: orders, unit: EUR}   # the words of page 1

approval: {distinct_signers: true}
