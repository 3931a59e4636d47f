# Several labels a case. make_data.py copies this file beside the tables it names.

task: multilabel

model:
  name: Ticket tagger
  version: "4"
  owner: Customer care team
  purpose: Tags each support ticket, so that it reaches every team that must act on it.
  limitations:
    - It knows nine tags, and gives none to a ticket about anything else.

data:
  source: holdout.parquet
  description: Synthetic support tickets
  id: ticket_id
  label: tags       # a list in each cell, which may be empty
  score: scores     # a score for each tag, by name

tuning: {source: validation.parquet}
champion: {name: Version 3, score: scores_in_use}

# Each tag gets the threshold with its best F1 on the tuning data, except fraud, which is set low on purpose.
thresholds:
  tuned: {best: f1, per_label: {fraud: 0.1}}

slices:
  channel: {column: channel}

gates:
  finds_most_tags: {metric: recall_micro, at_least: 0.8}
  every_tag: {metric: recall, class: "*", at_least: 0.45}
  finds_fraud: {metric: recall, class: fraud, at_least: 0.8}
  no_regression: {metric: f1_macro, max_worsening: 0.01}

report:
  signers: [Model owner, Operations]
  per: {count: 1000, cases: tickets}
