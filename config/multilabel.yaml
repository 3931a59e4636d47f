# yaml-language-server: $schema=settings.schema.json
#
# A starter for a model that gives each case any number of labels: tags, topics, policy violations.
# Copy it beside your predictions, set the lines under data, and run
#   reportgen run -c multilabel.yaml
# Paths start at this file. Every key is described in docs/settings.md.

task: multilabel

model:
  name: My tagger
  version: "1"
  purpose: Say in one sentence what the labels are used for.

data:
  source: tagged.csv
  label: {spam: is_spam, abuse: is_abuse}    # a column of 0 and 1 for each label, or one column of lists
  score: {spam: p_spam, abuse: p_abuse}      # for a model that gives lists of labels, set predicted instead

# A label is given when its score is at or above its threshold. "*" stands for every other label.
thresholds:
  standard: {per_label: {abuse: 0.3, "*": 0.5}}
  # tuned: {best: f1}                        # solved for each label; give other rows in tuning.source

# Agree on the limits before you see the results. A gate passes only if its whole 95% interval meets the limit.
gates:
  finds_enough: {metric: recall_micro, at_least: 0.8}
  labels_are_right: {metric: precision_micro, at_least: 0.7}
  every_label: {metric: recall, class: "*", at_least: 0.5}    # common labels hide a rare one in an average
  # no_regression: {metric: f1_macro, max_worsening: 0.01}

# champion: {score: {spam: old_spam, abuse: old_abuse}}

report:
  signers: [Model owner, Reviewer]

approval:
  distinct_signers: true
