# No column is named here: log_predictions stored each one's role with the predictions.

model:
  name: Breast mass classifier
  owner: Diagnostics research team
  purpose: Flags breast masses that may be malignant, from measurements of cell nuclei in a needle biopsy.
  intended_use: A demonstration of the report. It is not a medical device.
  limitations:
    - All samples come from one public data set (Wisconsin Diagnostic Breast Cancer; Wolberg, Street and Mangasarian).
    - The holdout has 285 samples, so every figure is rough.

# The alias is resolved when the report is made, and the version is recorded.
champion:
  source: models:/breast-cancer@champion

# A miss is far worse than a false alarm, so the operating threshold is low. It is fixed, not tuned.
thresholds:
  cautious: 0.3
  even: 0.5
  certain: 0.9
operating: cautious
beta: 2

slices:
  nucleus size: {column: mean radius, bins: [13, 16]}

# A gate passes only if the whole 95% interval meets its limit. With 106 malignant samples, even a model
# that caught them all could show a recall of no more than 96.5%, so these limits are what the data can bear.
gates:
  catches_malignant: {metric: recall, at_least: 0.85}
  few_false_alarms: {metric: fpr, at_most: 0.15}
  no_regression: {metric: roc_auc, max_worsening: 0.02}

report:
  signers: [Model owner, Clinical reviewer]
  per: {cases: samples, positive: malignant masses}

approval: {distinct_signers: true}
