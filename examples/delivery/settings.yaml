# A regression on synthetic data. make_data.py copies this file beside the table it names.

task: regression

model:
  name: Delivery time
  version: "4"
  owner: Logistics team
  purpose: Tells a customer at checkout how many minutes the order will take.
  limitations:
    - It does not know the weather.

data:
  source: holdout.parquet
  description: Synthetic food deliveries in one city
  id: order_id
  date: ordered_on
  label: minutes
  predicted: predicted
  interval: {low: p05, high: p95, level: 0.9}
  cluster: customer                   # one customer's deliveries are alike

champion: {name: Version 3, predicted: in_use}

tolerance: 5                          # customers do not mind five minutes either way

slices:
  zone: {column: zone}
  month: {column: ordered_on, every: month}

# A gate passes only if the whole 95% interval meets its limit.
gates:
  close_enough: {metric: mae, at_most: 3.5}
  mostly_on_time: {metric: within_tolerance, at_least: 0.75}
  does_not_overpromise: {metric: bias, at_least: -2}
  no_worse: {metric: mae, max_worsening: 0}
  every_zone: {metric: mae, slice: zone, at_most: 4.5, blocking: false}

report:
  signers: [Model owner, Operations]
  per: {cases: deliveries, unit: minutes}
  texts:
    zh:
      purpose: 在结账时告知顾客订单需要多少分钟送达。
      limitations: [模型不了解天气情况。]
      description: 某城市的合成外卖配送数据
      per: {cases: 配送订单, unit: 分钟}

approval: {distinct_signers: true}
