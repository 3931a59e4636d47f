"""What all classifiers share: the measuring of one yes-or-no question.

A binary model answers one such question. A multiclass or multilabel model answers one for each class or
label.
"""
