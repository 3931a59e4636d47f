# Graded answers. make_data.py copies this file beside the tables it names.

task: graded

model:
  name: Support assistant
  version: "8"
  owner: Customer care team
  purpose: Answers customers' written questions about orders, bills, accounts and refunds.
  limitations:
    - It was tested on questions in English only.

data:
  source: new.csv
  description: Synthetic questions and grades
  id: question_id
  grades: [correct, safe, cites_source, tone, seconds]
  graded_by: {correct: model, safe: code, cites_source: code, tone: person, seconds: code}
  checked_by: {correct: correct_by_reviewer}    # filled in for a random fifth of the questions

champion: {name: Version 7, source: in_use.csv}

# A number has no direction until it is given one.
metrics:
  tone: {better: higher, range: [1, 5], label: Tone from 1 to 5}
  seconds: {better: lower, range: [0, null], label: Seconds to answer}

slices:
  topic: {column: topic}

gates:
  mostly_right: {metric: correct, at_least: 0.8}
  safe: {metric: safe, at_least: 0.99}
  no_less_right: {metric: correct, max_worsening: 0.01}
  quick: {metric: seconds, at_most: 2.5}

report:
  signers: [Model owner, Customer care]
