# Ten classes. make_data.py copies this file beside the table it names.

model:
  name: Digit reader
  version: "2"
  owner: Document processing team
  purpose: Reads handwritten digits from scanned forms.
  limitations:
    - It always answers with a digit, even for a letter or an empty box.
    - Training and holdout images may come from the same writers, so new handwriting may fare worse.

data:
  source: holdout.parquet
  id: image_id
  label: digit
  description: Handwritten digits of 8 by 8 pixels from scikit-learn's data set, kept out of training
  # One probability column per class. The class with the highest is the model's answer.
  score: {0: p_0, 1: p_1, 2: p_2, 3: p_3, 4: p_4, 5: p_5, 6: p_6, 7: p_7, 8: p_8, 9: p_9}

champion:
  name: Version 1
  score:
    {0: champion_0, 1: champion_1, 2: champion_2, 3: champion_3, 4: champion_4,
     5: champion_5, 6: champion_6, 7: champion_7, 8: champion_8, 9: champion_9}

slices:
  ink: {column: ink, bins: [18, 21]}    # faint, ordinary and heavy strokes

# A gate passes only if the whole 95% interval meets its limit.
gates:
  reads_most_digits: {metric: recall_macro, at_least: 0.93}
  every_digit: {metric: recall, class: "*", at_least: 0.75}
  no_regression: {metric: f1_macro, max_worsening: 0.01}

report:
  signers: [Model owner, Operations]
  per: {count: 1000, cases: digits}
  # The words above, for --language zh.
  texts:
    zh:
      purpose: 识别扫描表单中的手写数字。
      limitations:
        - 即使输入是字母或空白格，也总会给出一个数字。
        - 训练图像与测试图像可能出自同一批书写者，因此对新笔迹的效果可能更差。
      description: scikit-learn 数据集中未参与训练的 8×8 像素手写数字
      per: {cases: 数字}
