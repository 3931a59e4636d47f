"""What reports stored by releases 1.0 and 1.1 lack or did otherwise, and how to make up for it.

A report is passed here as plain data, in the shape of `report.json`.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import sha256
from types import MappingProxyType
from typing import Any

import numpy as np

from reportgen.resources import translatable as _
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.significance import cases_behind
from reportgen.stats.stability import just_below

Stored = Mapping[str, Any]
_Place = tuple[str, ...]

RETIRED_METHODS = MappingProxyType(
    {
        "intervals": _(
            "Intervals are two-sided at 95%. Rates and F-scores use Wilson's interval, other functions of "
            "the counts Newcombe's square-and-add method, and losses and costs Fay and Feuer's gamma "
            "interval."
        ),
        "ranking": _(
            "Average precision is the step sum over every case, with Wilson's interval at the effective "
            "sample size. ROC AUC takes the wider of the logit DeLong and the Newcombe interval. Only the "
            "drawn curves are thinned."
        ),
        "classes": _(
            "Unless the data names a predicted class, it is the one with the highest score. Each class is "
            "measured against the rest. Figures over all classes use Wilson's interval at the effective "
            "sample size, and are undefined if any class is."
        ),
        "gates": _(
            "A criterion passes if its whole interval meets the limit, fails if the whole interval misses "
            "it, and is otherwise inconclusive."
        ),
        "paired": _(
            "Differences from the champion are paired on the same cases: DeLong's method for ROC AUC, each "
            "case's influence for other score metrics, and score intervals for the counts."
        ),
        "weak-groups": _(
            "A group is called weak if it is at least five points below the rest and Fisher's exact test "
            "agrees after Holm's correction for all groups searched."
        ),
        "weights": _(
            "Counts and costs are sums of weights. Intervals rest on the cases seen, not on their weights."
        ),
        "regression-passes": _(
            "A failure too rare to have shown is taken to be as large as the largest error seen, and at "
            "least 1.96 √2 standard deviations of the actual values. RMSE, R² and MAPE cannot pass if Hill's "
            "(1975) tail index says that what they average has no variance."
        ),
        "earned-passes": _(
            "A criterion fails if its whole interval misses the limit. It passes if the whole interval meets "
            "the limit, if it would also survive a failure too rare to have shown in the sample, and if it "
            "rests on nothing guessed, leaked or left out. Otherwise it is inconclusive."
        ),
        "clusters": _("Intervals are widened for cases that share a cluster."),
        "effective-size": _(
            "Counts and costs are sums of weights. Intervals rest on the effective number of cases (Korn and "
            "Graubard 1998), not on their weights."
        ),
        "recalibration": _(
            "Calibration is judged in ten bins of equal count. Its slope and intercept are Cox's (1958), and "
            "observed over expected has Fay and Feuer's interval."
        ),
        "then-and-now": _(
            "Thresholds and criteria are those of the earlier report. Changes have Newcombe's (1998) "
            "interval for separate samples. A shift needs a population stability index (PSI) above 0.1, and "
            "above what chance gives by Yurdakul and Naranjo's (2020) chi-square."
        ),
    }
)
"""The sentences of methods that have been replaced. Stored reports are still worded from them."""


def method_codes(codes: Sequence[str], sentences: Sequence[str], known: Mapping[str, str]) -> Sequence[str]:
    """Return the codes of a report's methods. Release 1.0 stored only their sentences."""
    by_sentence = {sentence: code for code, sentence in known.items()}
    return codes or [by_sentence.get(sentence, sentence) for sentence in sentences]


def has_same_methods(stored: Collection[str], present: Collection[str]) -> bool:
    """Tell whether a report's methods are today's. Releases 1.0 and 1.1 widened no interval."""
    return "widening" in stored and {*stored} <= {*present}


def first_release_id(*parts: object) -> str:
    """Return the id that release 1.0 gave a report. It depended on the order of every key in the settings."""
    return sha256("".join(map(json.dumps, parts)).encode()).hexdigest()[:12]


def unrecorded_losses(report: Stored) -> Iterator[dict[str, Any]]:
    """Yield the values of a `worse-than-champion` finding for each clear loss on a gated metric.

    Release 1.0 stored no such finding, though its figures show the loss.
    """
    comparison = report["comparison"]
    if not comparison or any(each["code"] == "worse-than-champion" for each in report["findings"]):
        return
    sides = (report["candidate"], comparison["champion"], comparison["difference"])
    gated = ((gate["metric"], gate["threshold"] or report["operating"]) for gate in report["gates"])
    for key, threshold in dict.fromkeys(gated):
        ours, theirs, change = ((side["overall"] | side["at"].get(threshold, {})).get(key) for side in sides)
        if not change or change["low"] is None or change["high"] is None:
            continue
        better = SHIPPED[key].better
        if (better == "higher" and change["high"] < 0) or (better == "lower" and change["low"] > 0):
            yield {"metric": key, "value": ours["value"] or 0, "champion": theirs["value"] or 0}


def recovered_profile(report: Stored, group_weights: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    """Return the profile that a recheck needs and that release 1.0 did not store.

    The report's curve has exact counts, and its confusion tables give the rest. `group_weights` holds the
    weight of each group, by slice.
    """
    groups = {
        name: {group: weight / sum(weights.values()) for group, weight in weights.items()}
        for name, weights in group_weights.items()
    }
    output = _histogram_of_curve(report["curve"]) if report["curve"] else _histogram_of_decisions(report)
    return {"size": _effective_size(report), "outputs": [output], "groups": groups}


def _histogram_of_curve(curve: Stored) -> dict[str, Any]:
    """Cut at the stored thresholds nearest to tenths. The outer bins are open, as the range is not known."""
    above = np.add(curve["tp"], curve["fp"]) / (curve["positives"] + curve["negatives"])
    nearest = np.unique(np.abs(above - np.arange(1, 10)[:, None] / 10).argmin(axis=1))[::-1]
    edges = just_below(np.array(curve["threshold"])[nearest])
    return {"edges": edges.tolist(), "shares": np.maximum(-np.diff([1, *above[nearest], 0]), 0).tolist()}


def _histogram_of_decisions(report: Stored) -> dict[str, Any]:
    results = report["candidate"]
    shares = [
        each["overall"]["flag_rate"]["value"] or 0.0 for each in results["classes"].values() or [results]
    ]
    shares = shares if results["classes"] else [1 - shares[0], shares[0]]
    edges = [n + 0.5 for n in range(len(shares) - 1)]
    return {"edges": edges, "shares": shares, "classes": report["data"]["classes"]}


def _effective_size(report: Stored) -> float:
    """Return the number of independent cases. With weights it is read off the interval of a share."""
    overall, data = report["candidate"]["overall"], report["data"]
    size: float = min(overall["rows"]["value"] or 1.0, data["clusters"] or np.inf)
    share = overall.get("prevalence") or overall["accuracy"]
    if data["weighted"] and share["value"] and share["high"] and share["value"] < share["high"] < 1:
        return min(size, cases_behind(share["value"], share["high"]))
    return size


def moved_thresholds(report: Stored, fresh: Stored) -> set[str]:
    """Return the names of the rules that pick another threshold only because a method has changed.

    A rule's floor rests on an interval, and release 1.0 ignored the champion's tuning rows.
    """
    stated, recomputed = dict(_estimates(report)), dict(_estimates(fresh))
    rules = {one["name"]: one["rule"] for one in report["thresholds"] if one["rule"]}
    return {
        name
        for (*place, name, key), value in stated.items()
        if key == "threshold" and name in rules and value != recomputed.get((*place, name, key))
        if rules[name]["at_least"] or place[0] == "champion"
    }


def comparable_estimates(report: Stored, moved: Collection[str]) -> dict[str, Any]:
    """Return what must still be the same when a report that was made by earlier methods is recomputed."""
    data = report["data"]
    values = {
        ".".join(filter(None, place)): value for place, value in _estimates(report) if place[-2] not in moved
    }
    if "logit" in (data["scale"], data["champion_scale"]):
        # Release 1.0 capped the log loss of logits at 36 a row.
        values = {place: value for place, value in values.items() if not place.endswith("log_loss")}
    # A file is compared by its own hash, as a later release may take more from the same file.
    files = {role: origin["sha256"] for role, origin in data["origins"].items() if origin["sha256"]}
    is_file = "test" in files and not report["settings"]["data"]["predict"]
    return {"files": files, **({} if is_file else {"data.sha256": data["sha256"]}), **values}


def _estimates(report: Stored) -> Iterator[tuple[_Place, float | None]]:
    """Yield each estimate with its place, which ends in the threshold's name and the metric's key."""

    def within(results: Stored | None, *place: str) -> Iterator[tuple[_Place, float | None]]:
        for name, figures in (("", results["overall"]), *results["at"].items()) if results else ():
            yield from (((*place, name, key), found["value"]) for key, found in figures.items())
        for name, of_class in results["classes"].items() if results else ():
            yield from within(of_class, *place, name)

    yield from within(report["candidate"], "candidate")
    for side in ("champion", "difference"):
        yield from within((report["comparison"] or {}).get(side), side)
    for one in report["slices"]:
        for group in one["groups"]:
            for side in ("candidate", "champion", "difference"):
                yield from within(group[side], side, one["name"], group["name"])
