# Fraud review under a capacity. make_data.py copies this file beside the tables it names.

model:
  name: Card fraud detector
  version: "7"
  owner: Payments risk team
  purpose: Picks the card transactions that the fraud team reviews before they settle.
  intended_use: Ranking transactions for review by a person. It does not close accounts.
  limitations:
    - The data are synthetic, made to show the report.
    - Fraud that no customer reported counts as honest use.

data:
  source: holdout.parquet
  id: transaction_id
  label: is_fraud
  score: p_fraud
  date: created_at
  description: Synthetic card transactions from five regions and four channels

# These are shown beside the holdout, at the same thresholds, and never pooled with it.
datasets:
  train: {source: training.parquet, training: true}
  validation: {source: validation.parquet}
  out_of_time: {source: later.parquet}

# Rules are solved on the earlier quarter and then frozen, so the holdout judges them fairly.
tuning:
  source: validation.parquet

# The model in use scored the same rows.
champion:
  name: Version 6
  score: p_champion

thresholds:
  review: {capacity: 0.02}                              # the team can review 2% of transactions
  cheapest: {best: cost}                                # the lowest cost, were there no such limit
  careful: {best: recall, at_least: {precision: 0.8}}   # at least four alerts in five are fraud
  block: 0.9                                            # declined without review
operating: review
bands: [block, review, pass]

# A review costs a fixed sum; a missed fraud costs the transaction's amount.
costs: {false_positive: 10, false_negative: amount, currency: EUR}

# The holdout is richer in fraud than live traffic is expected to be.
prevalence: 0.015

slices:
  region: {column: region}
  channel: {column: channel}
  amount: {column: amount, bins: [25, 100, 500]}
  month: {column: created_at, every: month}
explore: [region, channel, amount]

# A gate passes only if the whole 95% interval meets its limit.
gates:
  catches_fraud: {metric: recall, at_least: 0.6}
  alerts_worth_reviewing: {metric: precision, at_least: 0.6}
  blocks_few_customers: {metric: fpr, threshold: block, at_most: 0.001}
  no_regression: {metric: average_precision, max_worsening: 0.01}
  holds_later: {metric: recall, dataset: out_of_time, at_least: 0.6}
  # Advisory: shown in the report, but left out of the verdict.
  every_region: {metric: recall, slice: region, at_least: 0.5, blocking: false}

report:
  confidentiality: Example on synthetic data
  signers: [Model owner, Head of fraud operations, Model risk]
  per: {count: 10000, cases: transactions, positive: frauds}
  # The words above, for --language zh.
  texts:
    zh:
      purpose: 在结算前挑出需要反欺诈团队审核的银行卡交易。
      intended_use: 为人工审核给交易排序，不用于关闭账户。
      limitations: [数据是为展示报告而合成的。, 客户未报告的欺诈按正常交易计。]
      description: 来自五个地区、四种渠道的合成银行卡交易
      confidentiality: 基于合成数据的示例
      per: {cases: 交易, positive: 欺诈交易}
