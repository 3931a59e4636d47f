"""What a column's name says about its role. To recognise another tool's columns, add to `LAYOUTS`."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal


@dataclass(frozen=True)
class Layout:
    """The column names that one tool writes, in the form that `normalised` gives.

    In a name, `{label}` stands for the name of the label column and `{class}` for a class.
    """

    tool: str
    score: tuple[str, ...] = ()
    per_class: tuple[str, ...] = ()
    predicted: tuple[str, ...] = ()
    confidence: Literal["always", "if never under half"] | None = None
    """Whether `score`, beside `predicted`, is the confidence in the predicted class."""
    names_classes: bool = False
    """Whether every column that fits `per_class` is a class, even one that no label shows."""
    only_with: str | None = None
    """The layout applies only to a table that has this column."""
    positive: str | None = None
    threshold: str | None = None
    """`positive` and `threshold` name columns in which the file states its own values for them."""


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


LABELS = _names(
    "label labels y y_true ytrue y_test target targets truth ground_truth true_label true_class actual "
    "groundtruth actuals actual_label actual_class obs observed outcome class gold"
)
IDS = _names("id row_id case_id record_id sample_id uuid")

LAYOUTS = (
    Layout(
        "scikit-learn scripts, MLflow tables and Spark ML",
        score=_names(
            "score scores y_score y_scores y_prob y_proba y_pred_prob y_pred_proba prob probs proba "
            "probability "
            "probabilities pred_prob pred_proba predict_proba predicted_probability p_{label} prob_{label} "
            "proba_{label} {label}_score {label}_prob {label}_proba {label}_probability"
        ),
        per_class=_names(
            "p_{class} prob_{class} proba_{class} probability_{class} score_{class} y_score_{class} "
            "y_prob_{class} y_proba_{class} prob_class_{class} {class}_prob {class}_probability {class}_score"
        ),
        predicted=_names(
            "predicted prediction predictions pred preds y_pred ypred y_hat yhat predicted_label pred_label "
            "predicted_class outputs"
        ),
    ),
    Layout(
        "PyCaret",
        score=("prediction_score",),
        per_class=("prediction_score_{class}",),
        predicted=("prediction_label",),
        confidence="always",
        names_classes=True,
    ),
    Layout(
        "Hugging Face and PyCaret 2", score=("score",), predicted=("label",), confidence="if never under half"
    ),
    Layout("PyTorch scripts", per_class=("logit_{class}", "logits_{class}"), names_classes=True),
    Layout(
        "Weka",
        score=("prediction",),
        per_class=("distribution_{class}",),
        predicted=("predicted",),
        confidence="always",
        names_classes=True,
        only_with="inst#",
    ),
    Layout("H2O and AutoGluon", per_class=("p{class}", "{class}"), predicted=("predict",)),
    Layout("tidymodels", per_class=(".pred_{class}",), predicted=(".pred_class",), names_classes=True),
    Layout(
        "DataRobot",
        per_class=("{label}_{class}_prediction",),
        predicted=("{label}_prediction",),
        names_classes=True,
        positive="positive_class",
        threshold="threshold",
    ),
    Layout("BigQuery ML", score=("predicted_{label}_probs",), predicted=("predicted_{label}",)),
    Layout(
        "Ludwig",
        score=("{label}_probability",),
        per_class=("{label}_probabilities_{class}",),
        predicted=("{label}_predictions",),
        confidence="always",
        names_classes=True,
    ),
)

USUAL_NAMES = frozenset(LABELS).union(*(layout.score + layout.predicted for layout in LAYOUTS))


@lru_cache(maxsize=4096)
def normalised(name: str) -> str:
    """Return a name in lower case, with underscores for spaces and hyphens, and without numpy's `# `."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", "_", name.strip().removeprefix("# ").casefold())


def names_matching(names: Iterable[str], templates: Iterable[str], label: str = "") -> list[str]:
    """Return the names that fit one of a layout's templates, given the name of the label column."""
    wanted = _filled(templates, label)
    return [name for name in names if normalised(name) in wanted]


def _filled(templates: Iterable[str], label: str) -> set[str]:
    stems = {normalised(label), normalised(label).removeprefix("is_"), subject(label) or normalised(label)}
    return {template.replace("{label}", stem) for template in templates for stem in stems}


def unnamed_id(names: Sequence[str]) -> str | None:
    """Return the column with a usual name for an id, if there is exactly one."""
    return found[0] if len(found := names_matching(names, IDS)) == 1 else None


def id_candidates(names: Sequence[str]) -> list[str]:
    return names_matching(names, IDS) or [name for name in names if normalised(name).endswith("_id")]


def saved_indexes(names: Sequence[str]) -> list[str]:
    """Return the columns of row numbers that pandas adds when it saves a DataFrame's index."""
    return [name for name in names if re.fullmatch(r"__index_level_\d+__|Unnamed: 0", name)]


def layouts_for(names: Sequence[str]) -> list[Layout]:
    return [layout for layout in LAYOUTS if not layout.only_with or names_matching(names, [layout.only_with])]


def named_after(names: Sequence[str], among: Sequence[str] | None = None) -> list[str]:
    """Return the columns that an output is named after, as `p_fraud` is named after `is_fraud`."""
    templates = [one for layout in LAYOUTS for one in layout.score + layout.predicted if "{label}" in one]
    known = {normalised(name) for name in names}
    return [
        name
        for name in (names if among is None else among)
        if not says_output(name) and not known.isdisjoint(_filled(templates, name))
    ]


def label_candidates(names: Sequence[str]) -> list[str]:
    return names_matching(names, LABELS) or named_after(names)


def predicted_candidates(names: Sequence[str], label: str) -> list[str]:
    """Return the columns of predicted labels that a layout knows, or else those whose words suggest one."""
    layouts = layouts_for(names)
    scores = names_matching(names, (one for layout in layouts if layout.only_with for one in layout.score))
    others = [name for name in names if name != label and name not in scores]
    known = names_matching(others, (one for layout in layouts for one in layout.predicted), label)
    return known or [
        name for name in others if says_prediction(name) and subject(name) in ("", subject(label))
    ]


def output_candidates(names: Sequence[str], label: str) -> list[str]:
    return names_matching(
        names, (one for layout in LAYOUTS for one in layout.score + layout.predicted), label
    )


def confidence_partner(names: Sequence[str], score: str, label: str | None) -> tuple[Layout, str] | None:
    """Return the layout in which this score is a confidence, and the column of its predicted class."""
    others = [name for name in names if name != label]
    for layout in layouts_for(names):
        stems = [label] if label else others
        for stem in stems if layout.confidence else ():
            if names_matching([score], layout.score, stem) and (
                found := names_matching(others, layout.predicted, stem)
            ):
                return layout, found[0]
    return None


def class_pattern(template: str) -> re.Pattern[str]:
    """Compile a `Layout.per_class` template into a pattern whose one group captures the class."""
    before, after = (re.escape(text).replace("_", r"[\s_.-]") for text in template.split("{class}"))
    return re.compile(f"{before}(.+){after}", re.IGNORECASE)


_TRUTH = frozenset({"true", "truth", "actual", "actuals", "groundtruth", "ground", "gt", "gold", "observed"})
_LABEL = frozenset({"label", "labels", "target", "class", "outcome"})
_PREDICTION = frozenset({"pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred"})
_MODEL = _PREDICTION | {"model", "scored", "hat", "yhat", "forecast", "output", "outputs", "guess"}
_LOGIT = frozenset({"logit", "logits"})
_CHANCE = _LOGIT | {"prob", "probs", "proba", "probas", "probability", "probabilities"}
_SCORE = _CHANCE | {"score", "scores", "confidence"}


def name_words(name: str) -> list[str]:
    """Split a name into words, so that `Actual_Churn`, `actual.churn` and `ActualChurn` give the same two."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def says_output(name: str) -> bool:
    """Say whether a name suggests a model's output. `prob_true` does, but `actual_score` was measured."""
    said = set(name_words(name))
    return bool(
        said & (_PREDICTION | _CHANCE) or (said & (_MODEL | _SCORE) and name_words(name)[0] not in _TRUTH)
    )


def says_truth(name: str) -> bool:
    return not _TRUTH.isdisjoint(set(name_words(name)) - {"ground"}) and not says_output(name)


def says_label(name: str) -> bool:
    """Say whether a name could be a label's.

    This is a weaker sign than `says_truth`, as `passenger_class` and `cluster_label` pass too.
    """
    return not _LABEL.isdisjoint(name_words(name)) and not says_output(name)


def says_prediction(name: str) -> bool:
    return not _PREDICTION.isdisjoint(name_words(name)) and not says_score(name)


def says_score(name: str) -> bool:
    """Say whether a name suggests any score, even one that is an input, such as `credit_score`."""
    return not _SCORE.isdisjoint(name_words(name)) and says_output(name)


def says_models_score(name: str) -> bool:
    said = set(name_words(name))
    return says_score(name) and bool(said & (_CHANCE | _MODEL))


def says_logit(name: str) -> bool:
    return not _LOGIT.isdisjoint(name_words(name))


def subject(name: str) -> str:
    """Return what a name is about, which is `churn` for both `Actual_Churn` and `churn_probability`."""
    return "_".join(
        word for word in name_words(name) if word not in _TRUTH | _MODEL | _SCORE | _LABEL | {"y", "is"}
    )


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
    """Return the columns in any of these lists. `rowIndex` and `row_index` both match `rowindex`."""
    return [name for name in names if any("".join(name_words(name)) in kind for kind in kinds)]


def split_of(text: str) -> Split | None:
    """Return the split that a value or a file's name mentions, if it mentions exactly one."""
    return found[0] if len(found := _splits_in(text)) == 1 else None


def includes_training(name: str) -> bool:
    """Say whether a set's name mentions training rows, alone or with others, as `train_val` does."""
    return "train" in _splits_in(name) or any(word.startswith("trainval") for word in name_words(name))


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
