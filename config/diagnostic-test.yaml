# yaml-language-server: $schema=settings.schema.json
#
# For a diagnostic test against a reference standard, at a cut-off that was fixed beforehand.
#   reportgen run -c diagnostic-test.yaml

model:
  name: Diagnostic test
  version: "1"
  purpose: Picks the patients who are referred for further examination.

data:
  source: holdout.csv
  label: label                        # the reference standard
  score: score                        # for a test that says only yes or no, use predicted: and no thresholds
  # cluster: patient_id               # several samples of one patient are not independent

thresholds: {refer: 0.5}

# Predictive values depend on how common the condition is. They are also projected to this rate.
prevalence: 0.01

gates:
  finds_the_ill: {metric: sensitivity, at_least: 0.9}
  clears_the_well: {metric: specificity, at_least: 0.8}
  rules_out: {metric: lr_negative, at_most: 0.1}

report:
  terms: clinical
  signers: [Model owner, Clinical lead]
  per: {count: 1000, cases: patients, positive: patients with the condition}

approval: {distinct_signers: true}    # one person fills one role
