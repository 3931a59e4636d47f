# yaml-language-server: $schema=settings.schema.json
#
# A starter for a model that sorts cases into classes and leaves those it is unsure of to a person.
# Copy it beside your predictions, set the lines under data, and run
#   reportgen run -c routing.yaml
# Paths start at this file. Every key is described in docs/settings.md.

model:
  name: My router
  version: "1"
  purpose: Say in one sentence what the model decides, and who takes the cases that it leaves.

data:
  source: routed.csv
  label: team                                                   # the right class
  score: {billing: p_billing, sales: p_sales, support: p_support}    # a probability for each class

# Less sure than this, a person decides. Choose it on other data than the test's.
abstain_below: 0.8

# Set both: answering fewer cases makes the answers better. A gate passes only if its whole 95% interval meets
# the limit.
gates:
  answers_enough: {metric: answered_rate, at_least: 0.6}
  answers_are_right: {metric: accuracy_answered, at_least: 0.95}

report:
  signers: [Model owner, Operations]

approval:
  distinct_signers: true
