"""A recheck in which every flagged case has a label, and only some of the cleared ones do."""

from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

import reportgen as api
from benchmarks import sampled_labels
from reportgen.rendering.renderer import Renderer
from tests.command.running import reportgen
from tests.rendering.reading import text_of
from tests.workflows.every_task import table
from tests.workflows.test_recheck import codes, page_one, signed

GATES = {"good": {"metric": "recall", "at_least": 0.6}, "right": {"metric": "precision", "at_least": 0.4}}


def new_rows(noise=1.0, **settings):
    """Sign a report. Return new rows, which of them are flagged, and a random number for each."""
    threshold = signed(**{"gates": GATES} | settings).thresholds[0].value
    rows = table("binary", noise, seed=1, rows=6000)
    return rows, rows.p >= threshold, np.random.default_rng(0).random(len(rows))


def labelled(rows, known):
    return rows.assign(y=rows.y.where(known))


@pytest.mark.parametrize(("noise", "verdict"), [(1, "pass"), (4, "fail")])
def test_a_random_share_of_the_cleared_cases_is_weighted_and_judged(noise, verdict):
    rows, flagged, luck = new_rows(noise, gates={"good": {"metric": "recall", "at_least": 0.7}})
    known = flagged | (luck < 0.15)
    report = api.recheck("signed", labelled(rows, known))
    figures, some = report.candidate.figures("review"), rows[known]
    weight = np.where(flagged[known], 1, (~flagged).sum() / (known & ~flagged).sum())
    recall = metrics.recall_score(some.y, flagged[known], sample_weight=weight)
    assert (report.verdict, figures["recall"].value) == (verdict, pytest.approx(recall))
    assert figures["roc_auc"].value == pytest.approx(
        metrics.roc_auc_score(some.y, some.p, sample_weight=weight)
    )
    assert figures["flag_rate"].value == pytest.approx(flagged.mean())
    whole = api.recheck("signed", rows).candidate.figures("review")
    assert figures["precision"] == whole["precision"]
    assert figures["recall"].high - figures["recall"].low > 1.5 * (whole["recall"].high - whole["recall"].low)
    assert codes(report) & {"labels-sampled", "labels-uneven", "labels-missing"} == {"labels-sampled"}
    assert "This assumes that the cleared cases with a known outcome were picked at random" in page_one(
        report
    )


def test_the_cases_own_weights_are_kept_and_the_recheck_can_be_recomputed():
    def weighed(rows):
        return rows.assign(w=1 + rows.index % 3)

    data = {"label": "y", "score": "p", "weight": "w"}
    rows, flagged, luck = new_rows(rows=weighed(table("binary")), data=data)
    rows, known = weighed(rows), flagged | (luck < 0.2)
    labelled(rows, known).to_csv("new.csv", index=False)
    assert reportgen("recheck", "signed", "new.csv", "--format=json").code == 0
    assert reportgen("verify", "recheck", "--recompute").code == 0
    weight = rows.w * np.where(flagged, 1, rows.w[~flagged].sum() / rows.w[known & ~flagged].sum()) * known
    recall = api.recheck("signed", "new.csv").gates[0].estimate.value
    assert recall == pytest.approx(metrics.recall_score(rows.y, flagged, sample_weight=weight))


@pytest.mark.parametrize(
    ("why", "chance"),
    [
        ("too-few", lambda rows: 0.004),
        ("follows-score", lambda rows: np.where(rows.p < 0.4, 0.2, 0.05)),
        ("follows-group", lambda rows: np.where(rows.region == "north", 0.2, 0.1)),
        ("follows-group", lambda rows: np.where(rows.day < "2026-05-01", 0.2, 0)),
        ("follows-outcome", lambda rows: 0.2 * rows.y),
        ("follows-outcome", lambda rows: 0.1 * (1 - rows.y)),
    ],
)
def test_a_sample_that_shows_signs_of_not_being_random_gives_no_recall(why, chance):
    rows, flagged, luck = new_rows()
    report = api.recheck("signed", labelled(rows, flagged | (luck < chance(rows))))
    assert (report.recheck.labels.sampling, report.verdict) == (why, "inconclusive")
    assert report.gates[0].estimate.value is None
    assert "every flagged case and of a random sample" in text_of(Renderer(report).html(), "labels")


def test_a_group_that_the_sample_passed_over_is_not_said_to_miss_nothing():
    gates = GATES | {"each": {"metric": "recall", "slice": "region", "at_least": 0.4}}
    rows, flagged, luck = new_rows(gates=gates)
    known = flagged | (luck < 0.1)
    island = [*rows.index[flagged][:150], *rows.index[~known][:12]]
    rows.loc[island, "region"] = "island"
    report = api.recheck("signed", labelled(rows, known))
    assert [(gate.status, gate.note) for gate in report.gates[::2]] == [
        ("pass", None),
        ("inconclusive", "labels-thin"),
    ]
    (regions,) = (one for one in report.slices if one.name == "region")
    unknown = [each.name for each in regions.groups if each.candidate.at["review"]["recall"].value is None]
    assert (unknown, "island" in page_one(report)) == (["island"], False)


def test_a_function_that_takes_no_weights_leaves_the_sample_unweighted():
    def hits(y_true, y_pred):
        return float(np.mean(y_true == y_pred))

    settings = {"data": {"label": "y", "score": "p"}, "thresholds": [0.6], "gates": GATES}
    api.render(
        api.evaluate(table("binary", rows=200), settings, metrics={"hits": hits}), "signed", formats="json"
    )
    rows = table("binary", seed=1, rows=400)
    report = api.recheck(
        "signed", labelled(rows, (rows.p >= 0.6) | (rows.index % 4 == 0)), metrics={"hits": hits}
    )
    assert report.recheck.labels.sampling == "function-unweighted"


def test_false_passes_are_rare_with_each_limit_at_the_truth():
    found = sampled_labels.outcomes(sampled_labels.DESIGNS["common, 20% sampled"], 25, Path("signed"))
    assert found.pop("weighted") >= 22
    assert found.total() <= 0.04 * 25 * len(found)
