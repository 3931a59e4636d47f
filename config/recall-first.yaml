# yaml-language-server: $schema=settings.schema.json
#
# For decisions where a miss does the harm: screening for a disease, inspecting parts for defects. It fixes
# the share that must be caught, then raises as few false alarms as that allows.
#   reportgen run -c recall-first.yaml

model:
  name: Defect screen
  version: "1"
  purpose: Picks the parts that an inspector looks at before they ship.

data:
  source: holdout.csv
  label: label
  score: score
  # cluster: batch_id                 # parts of one batch, or scans of one patient, are not independent

# The rule below is solved on these rows and then frozen. Without them it is solved on the rows that it is
# judged on, which flatters it, and the gates cannot pass.
tuning: {source: validation.csv}

thresholds:
  # The floor is above the gate's limit, which leaves room for chance between the two sets of rows.
  # Showing a recall of 0.97 takes at least 125 positives, even if none is missed.
  screen: {best: precision, at_least: {recall: 0.97}}
  default: 0.5

gates:
  misses_few: {metric: recall, at_least: 0.95}
  workload_is_bearable: {metric: flag_rate, at_most: 0.4}
  # every_site: {metric: recall, slice: site, at_least: 0.9}

# slices:
#   site: {column: site}

beta: 2                               # in f_beta, recall counts twice as much as precision

report:
  signers: [Model owner, Quality lead]
  per: {cases: parts, positive: defects}

approval: {distinct_signers: true}    # one person fills one role
