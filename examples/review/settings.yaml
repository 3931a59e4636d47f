model:
  name: Fraud detector
  owner: Payments risk team
  purpose: Flags card payments that may be fraud, for a person to review.
  limitations: [The data is synthetic.]

thresholds: [0.5]

gates:
  catches_fraud: {metric: recall, at_least: 0.7}
  few_false_alarms: {metric: fpr, at_most: 0.05}

report:
  per: {cases: payments, positive: frauds}

email:
  from: models@example.com
  to: [payments-team@example.com]

# With no url, the links lead to the address on this machine at which reportgen serve listens.
approval:
  distinct_signers: true
  approvers:
    Model owner: [owner@example.com]
    Risk: [risk@example.com]
