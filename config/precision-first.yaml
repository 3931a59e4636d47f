# yaml-language-server: $schema=settings.schema.json
#
# For decisions where a false alarm does the harm: a spam filter that hides real mail, a ban that locks out
# an honest customer. It fixes how often a flag must be right, then catches as much as that allows.
#   reportgen run -c precision-first.yaml

model:
  name: Spam filter
  version: "1"
  purpose: Moves unwanted mail out of the inbox.

data:
  source: holdout.csv
  label: label
  score: score

# The rule below is solved on these rows and then frozen. Without them it is solved on the rows that it is
# judged on, which flatters it, and the gates cannot pass.
tuning: {source: validation.csv}

thresholds:
  # The floor is above the gate's limit, which leaves room for chance between the two sets of rows.
  block: {best: recall, at_least: {precision: 0.97}}
  default: 0.5

gates:
  flags_are_right: {metric: precision, at_least: 0.95}
  spares_real_mail: {metric: fpr, at_most: 0.01}
  still_useful: {metric: recall, at_least: 0.5, blocking: false}    # advisory: shown, but decides nothing

beta: 0.5                             # in f_beta, precision counts twice as much as recall

# Precision falls with the share of positives. If production has fewer than the test data, project it:
# prevalence: 0.1

report:
  signers: [Model owner, Product owner]
  per: {cases: messages, positive: spam messages}

approval: {distinct_signers: true}    # one person fills one role
