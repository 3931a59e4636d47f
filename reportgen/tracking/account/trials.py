"""Count the tuning trials under a run, and find the best of them."""

import csv
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING

from reportgen.report.model_account import LARGEST_VALUE, NOT_SET, Trial, Tuning
from reportgen.tracking.account.metric_names import parsed
from reportgen.tracking.account.run_listing import RunListing
from reportgen.tracking.redaction import redacted_values
from reportgen.tracking.uris import PAGE_SIZE

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_BEST_KEPT = 5
_MOST_BYTES = 10_000_000
_SEARCH_RESULTS = "cv_results.csv"
_SEARCH_SCORE = "mean_test_"
# Runs that differ only in these are the folds or repeats of one model.
_NOT_TUNED = re.compile(r"(.*[_. -])?(fold|seed|random_state|trial|repeat)([_. -]?(number|id|index))?", re.I)


def tuning_of(client: "MlflowClient", run: "Run", files: RunListing | None) -> Tuning | None:
    # scikit-learn's autolog makes runs for only the five best trials. Its table has them all.
    if files and _SEARCH_RESULTS in files.sizes:
        return _from_search_results(files.read(_SEARCH_RESULTS, _MOST_BYTES).decode(), run)
    return _from_child_runs(client, run)


def _from_search_results(text: str, run: "Run") -> Tuning | None:
    rows = list(csv.DictReader(text.splitlines(keepends=True)))
    if not rows or "params" not in rows[0]:
        return None
    tried = len({row["params"] for row in rows})
    # A search by halving picks its winner among those of the last round.
    rows = [row for row in rows if row.get("iter") == rows[-1].get("iter")]
    if (column := _search_score(run, [*rows[0]])) is None:
        return Tuning(tried=tried)
    tuned = {name: name.removeprefix("param_") for name in rows[0] if name.startswith("param_")}
    trials = [
        Trial(score=score, parameters=redacted_values({to: row[of] or NOT_SET for of, to in tuned.items()}))
        for row in rows
        if abs(score := float(row[column] or inf)) < LARGEST_VALUE
    ]
    best = sorted(trials, key=lambda trial: -trial.score)[:_BEST_KEPT]
    return Tuning(tried=tried, metric=_search_metric(run, column), best=tuple(best))


def _search_score(run: "Run", names: Sequence[str]) -> str | None:
    """Return the score by which a scikit-learn search chose. Higher is always better there."""
    wanted = (_SEARCH_SCORE + run.data.params.get("refit", ""), f"{_SEARCH_SCORE}score")
    return next((name for name in wanted if name in names), None)


def _search_metric(run: "Run", column: str) -> str:
    scoring, own = run.data.params.get("scoring", ""), column.removeprefix(_SEARCH_SCORE)
    return scoring if own == "score" and re.fullmatch(r"[a-z][a-z_\d]{1,40}", scoring) else own


def _from_child_runs(client: "MlflowClient", run: "Run") -> Tuning | None:
    under = [run.info.experiment_id], f"tags.`mlflow.parentRunId` = '{run.info.run_id}'"
    children = client.search_runs(*under, max_results=PAGE_SIZE)
    if not (tuned := _tuned_parameters(children)):
        return None
    counted = Tuning(tried=len(children), may_be_more=bool(children.token))
    common = _common([each.data.metrics for each in children])
    if score := _search_score(run, common):
        counted, metric, sign = Tuning(tried=len(children), may_be_more=True), _search_metric(run, score), -1
    elif score := _ranking_metric(common):
        metric, sign = score, 1 if parsed(score).better == "lower" else -1
    else:
        return counted
    if children.token:
        order = [f"metrics.`{score}` {'ASC' if sign > 0 else 'DESC'}"]
        children = client.search_runs(*under, max_results=PAGE_SIZE, order_by=order)
    finished = [each.data for each in children if each.info.status == "FINISHED"]
    trials = [
        Trial(
            score=each.metrics[score],
            parameters=redacted_values({name: each.params.get(name, NOT_SET) for name in tuned}),
        )
        for each in finished
        if abs(each.metrics.get(score, inf)) < LARGEST_VALUE
    ]
    best = sorted(trials, key=lambda trial: sign * trial.score)[:_BEST_KEPT]
    return counted.model_copy(update={"metric": metric, "best": tuple(best)})


def _common(logged: Sequence[Mapping[str, object]]) -> list[str]:
    """Return the names that most of the runs logged."""
    counts = Counter(name for names in logged for name in names)
    return sorted(name for name, count in counts.items() if count > len(logged) / 2)


def _tuned_parameters(children: Sequence["Run"]) -> list[str]:
    logged = [each.data.params for each in children]
    varied = (name for name in _common(logged) if len({each[name] for each in logged if name in each}) > 1)
    return [name for name in varied if not _NOT_TUNED.fullmatch(name)]


def _ranking_metric(names: Sequence[str]) -> str | None:
    """Return a metric with a known direction that is not from the training rows, and best from validation."""
    usable = [name for name in names if parsed(name).better and not parsed(name).is_training]
    return min(
        usable, key=lambda name: not parsed(name).dataset.lower().startswith(("val", "cv")), default=None
    )
