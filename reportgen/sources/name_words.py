"""What the words of a column's name say about it, when no layout knows the whole name."""

import re

_TRUTH = frozenset({"true", "truth", "actual", "actuals", "groundtruth", "ground", "gt", "gold", "observed"})
_LABEL = frozenset({"label", "labels", "target", "class", "outcome"})
_PREDICTION = frozenset({"pred", "preds", "predict", "predicted", "prediction", "predictions", "ypred"})
_MODEL = _PREDICTION | {"model", "scored", "hat", "yhat", "forecast", "output", "outputs", "guess"}
_LOGIT = frozenset({"logit", "logits"})
_CHANCE = _LOGIT | {"prob", "probs", "proba", "probas", "probability", "probabilities"}
_SCORE = _CHANCE | {"score", "scores", "confidence"}


def words(name: str) -> list[str]:
    """`Actual_Churn`, `actual.churn` and `ActualChurn` have the same two."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def says_output(name: str) -> bool:
    """`actual_score` is a measured score, but `prob_true` is a model's."""
    said = set(words(name))
    return bool(said & (_PREDICTION | _CHANCE) or (said & (_MODEL | _SCORE) and words(name)[0] not in _TRUTH))


def says_truth(name: str) -> bool:
    return not _TRUTH.isdisjoint(set(words(name)) - {"ground"}) and not says_output(name)


def says_label(name: str) -> bool:
    """Weaker than `says_truth`: `passenger_class` and `cluster_label` say so too."""
    return not _LABEL.isdisjoint(words(name)) and not says_output(name)


def says_prediction(name: str) -> bool:
    return not _PREDICTION.isdisjoint(words(name)) and not says_score(name)


def says_score(name: str) -> bool:
    """Perhaps an input, such as `credit_score`."""
    return not _SCORE.isdisjoint(words(name)) and says_output(name)


def says_models_score(name: str) -> bool:
    said = set(words(name))
    return says_score(name) and bool(said & (_CHANCE | _MODEL))


def says_logit(name: str) -> bool:
    return not _LOGIT.isdisjoint(words(name))


def subject(name: str) -> str:
    """What the name is about: `churn`, for `Actual_Churn` and for `churn_probability`."""
    return "_".join(
        word for word in words(name) if word not in _TRUTH | _MODEL | _SCORE | _LABEL | {"y", "is"}
    )
