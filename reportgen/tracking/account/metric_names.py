"""What the name of a logged metric tells: which way is better, and which data set it was measured on."""

import re
from typing import Literal, NamedTuple

_LOWER = re.compile(r"\w*loss|m?error|err|r?msl?e|mae|s?mape|deviance|perplexity|nll|brier|l[12]|entropy")
_HIGHER = re.compile(r"auc|auroc|aucpr|acc|accuracy|f1|precision|recall|ndcg|map|r2|gini|iou|mcc")
_MARKS = "_/ .:-"
_SET = re.compile(
    rf"(?:^|[{_MARKS}])((?:train|training|val|valid|validation|eval|dev|cv|test|holdout)(?:_\d+)?)(?=$|[{_MARKS}])",
    re.IGNORECASE,
)


class MetricName(NamedTuple):
    metric: str
    dataset: str
    """The part of the name that is a data set, such as `val` or `validation_0`, or else ""."""

    @property
    def is_training(self) -> bool:
        return self.dataset.casefold().startswith("train")

    @property
    def better(self) -> Literal["higher", "lower"] | None:
        words = re.findall(r"[a-z0-9]+", self.metric.casefold())
        # A spread is better low even where the metric is better high, and a weight is no result at all.
        if {"std", "stdv", "var", "weight", "scale", "norm"} & {*words}:
            return None
        if any(map(_LOWER.fullmatch, words)):
            return "higher" if {"neg", "negative"} & {*words} else "lower"
        return "higher" if any(map(_HIGHER.fullmatch, words)) else None


def parsed(logged: str) -> MetricName:
    found = _SET.search(logged)
    metric = _SET.sub("", logged, count=1).strip(_MARKS)
    return MetricName(metric, found[1]) if found and metric else MetricName(logged, "")
