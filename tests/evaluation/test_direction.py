"""A low score that means positive gives what the mirrored high score gives, in the user's own scale."""

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, log_loss, roc_auc_score

from reportgen.errors import ReportgenError
from reportgen.predictions import Output
from tests.evaluation.building import all_figures, codes, random_binary, report_of

LOWER = {"data": {"direction": "lower"}}
RULES = {"busy": {"capacity": 0.3}, "best": {"best": "f1"}}


@pytest.mark.parametrize("rows", [300, 15_000])
@pytest.mark.parametrize("top", [1, 1024])
def test_every_figure_is_that_of_the_mirrored_score(top, rows):
    random, label, *scores = random_binary(3, rows)
    # Multiples of 1/1024, whose mirror images are exact.
    ours, theirs = (np.round(each * 1024) / 1024 * top for each in scores)
    arrays = {"costs": (1.0, 5.0), "groups": random.choice(["a", "b"], rows)}
    fixed = 0.75 * top
    high = report_of(label, ours, {"thresholds": {"t": fixed, **RULES}}, champion=theirs, **arrays)
    settings = LOWER | {"thresholds": {"t": top - fixed, **RULES}}
    low = report_of(label, top - ours, settings, champion=top - theirs, **arrays)
    mirrored = all_figures(low)
    for place, found in all_figures(high).items():
        if place[-1] == "threshold" and found.value is not None and place[0] != "equal":
            assert mirrored[place].value == top - found.value
        elif place[-1] != "threshold":
            assert mirrored[place].numbers == pytest.approx(found.numbers, nan_ok=True, abs=1e-5), place
    assert [(top - each.value, top - each.champion_value) for each in low.thresholds] == [
        (each.value, each.champion_value) for each in high.thresholds
    ]
    assert [(top - each.high, top - each.low) for each in low.score_bands] == [
        (each.low, each.high) for each in high.score_bands
    ]
    assert codes(low) == codes(high)
    for threshold, caught in zip(low.curve.threshold, low.curve.tp, strict=True):
        assert caught == np.sum(label & (top - ours <= threshold))


def test_a_probability_is_then_that_of_the_other_class():
    _, label, score, _ = random_binary(1, 200)
    figures = report_of(label, score, LOWER).candidate.overall
    for key, oracle in {"roc_auc": roc_auc_score, "brier": brier_score_loss, "log_loss": log_loss}.items():
        assert figures[key].value == pytest.approx(oracle(label, 1 - score))


def test_a_score_at_the_threshold_is_flagged_in_its_own_precision():
    report = report_of([1, 0], Output(np.float32([0.3, 0.9]), "probability"), LOWER | {"thresholds": [0.3]})
    assert report.candidate.at["0.3"]["tp"].value == 1


def test_a_champion_on_another_scale_must_say_its_direction():
    _, label, ours, theirs = random_binary(2, 200)
    settings = LOWER | {"thresholds": [500]}
    with pytest.raises(ReportgenError, match=r"champion\.direction"):
        report_of(label, 900 * (1 - ours), settings, champion=theirs)
    settings["champion"] = {"direction": "higher", "thresholds": {"500": 0.5}}
    champion = report_of(label, 900 * (1 - ours), settings, champion=theirs).comparison.champion
    assert champion.overall["roc_auc"].value == pytest.approx(roc_auc_score(label, theirs))
    assert champion.at["500"]["flagged"].value == np.sum(theirs >= 0.5)


@pytest.mark.parametrize(("score", "classes"), [([True, False, True], None), (np.eye(3), 3)])
def test_where_there_is_no_one_score_it_is_refused(score, classes):
    with pytest.raises(ReportgenError, match=r"data\.direction"):
        report_of([1, 0, 2 if classes else 1], score, LOWER, classes=classes)
