# One class a case, or none: the model abstains. make_data.py copies this file beside the table it names.

model:
  name: Ticket router
  version: "2"
  owner: Customer care team
  purpose: Sends each support ticket to a team, or to the front desk when it is unsure.

data:
  source: routing.parquet
  description: Synthetic support tickets
  label: team
  score: scores

champion: {name: Version 1, score: scores_in_use}

abstain_below: 0.8

slices:
  channel: {column: channel}

gates:
  answers_enough: {metric: answered_rate, at_least: 0.6}
  answers_are_right: {metric: accuracy_answered, at_least: 0.94}

report:
  signers: [Model owner, Operations]
  per: {count: 1000, cases: tickets}
