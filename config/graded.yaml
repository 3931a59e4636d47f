# yaml-language-server: $schema=settings.schema.json
#
# A starter for a prompt, an agent or a retriever whose answers are graded one by one.
# Copy it beside your grades, set the lines under data, and run
#   reportgen run -c graded.yaml
# Paths start at this file. Every key is described in docs/settings.md.

task: graded

model:
  name: My assistant
  version: "1"
  purpose: Say in one sentence what the model answers, and for whom.

data:
  source: grades.csv              # or runs:/ID, for a run of mlflow.genai.evaluate
  grades: [correct, tone]         # columns of pass and fail, or of numbers
  graded_by: {correct: model, tone: model}
  # A person's own grade for a random part of the answers. Without it, nothing corrects a lenient judge.
  checked_by: {correct: correct_by_person}

# A number has no direction until it is given one.
metrics:
  tone: {better: higher, range: [1, 5]}

# A gate passes only if its whole 95% interval meets the limit.
gates:
  mostly_right: {metric: correct, at_least: 0.8}
  good_tone: {metric: tone, at_least: 3.5}

report:
  signers: [Model owner, Product]

approval:
  distinct_signers: true
