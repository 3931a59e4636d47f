"""Find the metrics that a run logged for several data sets, such as `train_auc` and `test_auc`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reportgen.rendering.words.wording import Wording

_UNSTATED = ""
_SETS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["eval", "evaluation"], "evaluation"),
    **dict.fromkeys(["test", "testing"], "test"),
    "holdout": "holdout",
    "oot": "oot",
}
_MARKS = "_/ .:-"
# MLflow's autolog ends a name with the variable that held the rows, as in `f1_score_X_test`.
_SET = re.compile(rf"(?:^|[{_MARKS}])(?:X_|on_)?(?ai:({'|'.join(_SETS)}))(?=$|[{_MARKS}])")


class PairedMetric(NamedTuple):
    metric: str
    names: dict[str, str]
    """The name that was logged for each data set, by the keys of `set_headings`."""


class _Name(NamedTuple):
    logged: str
    metric: str
    dataset: str
    is_plain: bool = False
    """Whether it surely names a data set. `p_val` and `valid_rows` need not."""

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(re.split(f"[{_MARKS}]+", self.metric.casefold()))


def set_headings(words: Wording) -> dict[str, str]:
    say = words.say
    return {
        _UNSTATED: say("Data not stated"),
        "train": say("Training data"),
        "validation": say("Validation data"),
        "evaluation": say("Evaluation data"),
        "test": say("Test data"),
        "holdout": say("Holdout data"),
        "oot": say("Out-of-time data"),
    }


def paired_metrics(logged: Iterable[str]) -> list[PairedMetric]:
    """Group the names that differ only in the data set that they mention."""
    by_metric = defaultdict[tuple[str, ...], list[_Name]](list)
    for name in filter(None, map(_parsed, logged)):
        by_metric[name.key].append(name)
    groups = (_comparable(by_metric[key]) for key in sorted(by_metric))
    return [
        PairedMetric(names[0].metric, {name.dataset: name.logged for name in names})
        for names in groups
        if len(names) > 1
    ]


def _parsed(logged: str) -> _Name | None:
    """Take a name apart, or return None for one such as `train_test_gap`, which is about no single set."""
    if not (found := [*_SET.finditer(logged)]):
        return _Name(logged, logged, _UNSTATED)
    if len(found) > 1 or not (metric := _SET.sub("", logged).strip(_MARKS)):
        return None
    word = found[0][1].lower()
    return _Name(logged, metric, _SETS[word], word != "valid" and (word != "val" or found[0].start() == 0))


def _comparable(names: list[_Name]) -> list[_Name]:
    """Leave out the names that claim the same data set, and all of them unless one surely names a set."""
    claims = Counter(name.dataset for name in names)
    alone = [name for name in names if claims[name.dataset] == 1]
    return alone if any(name.is_plain for name in alone) else []
