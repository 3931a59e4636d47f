"""The column names and values by which a table says which split, model, seed or case a row belongs to."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath
from typing import Literal

from reportgen.sources.column_names import name_words

Split = Literal["train", "validation", "test", "out of time"]

SPLITS = ("split", "datasplit", "datasetsplit", "splitname", "splittype", "traintest", "traintestsplit")
PARTS = ("set", "subset", "dataset", "datasetname", "datasettype", "settype", "partition", "sample", "fold")
KINDS = ("phase", "stage", "mode", "type", "source", "group", "cohort", "role", "usage")
"""Columns in `PARTS` and `KINDS` name splits only if their values do, as they often describe the case."""
TRAINING_FLAGS = ("istrain", "istraining", "intrain", "intraining")
TEST_FLAGS = ("istest", "intest", "isholdout")
FLAGS = (*TRAINING_FLAGS, *TEST_FLAGS)

MODELS = ("modelversion", "modeluri", "estimator", "classifier", "learner", "checkpoint", "wflowid")
MODELS_OR_PRODUCTS = (
    *("model", "modelname", "modelid", "modeltype", "algorithm", "algo", "method", "config"),
    *("runid", "runname"),
)
ANY_MODELS = (*MODELS, *MODELS_OR_PRODUCTS)

REPEATS = ("seed", "randomseed", "randomstate", "repeat", "repetition", "rep", "replicate")
ROUNDS = ("run", "trial", "iteration", "iter", "epoch")
"""Columns in `ROUNDS` mark repeats only if the labels agree, as each trial may be a different case."""
INDEXES = (
    *("idx", "index", "row", "rowindex", "rowidx", "rownumber", "rownum", "rowno"),
    *("sampleidx", "sampleindex"),
    *("testidx", "testindex", "exampleidx", "exampleid", "instanceid", "docid", "unnamed0", "indexlevel0"),
)

WEIGHTS = tuple(
    f"{kind}weight{plural}"
    for kind in ("sample", "sampling", "survey", "case", "instance", "design")
    for plural in ("", "s")
)
COUNTS = ("weight", "weights", "wt", "count", "n", "freq")

_SPLIT_WORDS: dict[Split, str] = {
    "train": "train|training|trn",
    "validation": "val|valid|validate|validation|dev|eval|evaluation|tune|tuning|calibration|oof|cv",
    "test": "test|testing|tst|holdout|heldout|hold|held",
    "out of time": "oot|oos",
}
_ALGORITHM = re.compile(
    r"forest\b|boost|xgb|lgb|gbm|logistic|logreg|linear|regress|classifier|bayes|neural|bert|gpt|llama|resnet"
    r"|baseline|champion|challenger|candidate|ensemble|\b(rf|lr|svm|svc|knn|mlp|nn|glm|cnn|lstm|tree|ridge|lasso)\b"
    r"|^(v|model ?)\d( \d+)*$|^model [a-d]$"
)
_NEARLY_EQUAL = 0.95


def columns_named(names: Iterable[str], *kinds: Collection[str]) -> list[str]:
    """Return the columns in any of these lists, ignoring case and separators, as in `rowIndex` or
    `row_index`.
    """
    return [name for name in names if any("".join(name_words(name)) in kind for kind in kinds)]


def split_of(text: str) -> Split | None:
    """Return the split that a value or a file's name mentions, if it mentions exactly one."""
    return found[0] if len(found := _splits_in(text)) == 1 else None


def split_of_path(path: str) -> Split | None:
    """Return the split in a file's name, or else in the name of the nearest folder that mentions one."""
    return next((split_of(part) for part in reversed(PurePosixPath(path).parts) if _splits_in(part)), None)


def _splits_in(text: str) -> list[Split]:
    said = name_words(text)
    return [
        split
        for split, stems in _SPLIT_WORDS.items()
        if any(re.fullmatch(rf"({stems})(set|data|preds?|predictions)?\d*", word) for word in said)
    ]


def are_algorithms(values: Collection[str]) -> bool:
    """Say whether at least half of the values are named like models, and not like cars or phones."""
    return 2 * sum(bool(_ALGORITHM.search(" ".join(name_words(value)))) for value in values) >= len(values)


def are_equally_large(sizes: Collection[int]) -> bool:
    """Say whether groups have nearly the same size, as they do when each holds the same cases."""
    return len(sizes) > 1 and min(sizes) > 1 and min(sizes) >= _NEARLY_EQUAL * max(sizes)
