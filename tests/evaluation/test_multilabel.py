import numpy as np
import pytest
import statsmodels.api as sm
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from reportgen.errors import ReportgenError
from reportgen.evaluation.classification.calibration import CALIBRATION_KEYS
from reportgen.predictions import Predictions
from reportgen.stats.intervals import Z
from tests.evaluation.building import all_figures, codes, report_of
from tests.evaluation.labelled import NAMES, example, labelled, report


def by_scikit_learn(label, score, weight=None, threshold=0.5):
    given, more = score >= threshold, {"sample_weight": weight}
    found = {
        "hamming_loss": metrics.hamming_loss(label, given, **more),
        "exact_match": metrics.accuracy_score(label, given, **more),
    }
    for average in ("macro", "micro"):
        more["average"] = average
        found |= {
            f"precision_{average}": metrics.precision_score(label, given, **more),
            f"recall_{average}": metrics.recall_score(label, given, **more),
            f"specificity_{average}": metrics.recall_score(~label, ~given, **more),
            f"f1_{average}": metrics.f1_score(label, given, **more),
            f"f_beta_{average}": metrics.fbeta_score(label, given, beta=2, **more),
            f"roc_auc_{average}": metrics.roc_auc_score(label, score, **more),
            f"average_precision_{average}": metrics.average_precision_score(label, score, **more),
        }
    return found


def values(figures, keys):
    return {key: figures[key].value for key in keys}


def statuses(found):
    return {gate.name: (gate.status, gate.note) for gate in found.gates}


@pytest.mark.parametrize("weighted", [False, True])
def test_figures_differences_and_groups_are_scikit_learns(weighted):
    random, label, ours, theirs = example()
    weight, groups = random.uniform(0.2, 4, 300) if weighted else None, random.integers(0, 2, 300)
    found = report(label, ours, {"beta": 2}, champion=theirs, weight=weight, groups=groups)
    expected, old = by_scikit_learn(label, ours, weight), by_scikit_learn(label, theirs, weight)
    assert values(found.candidate.figures("0.5"), expected) == pytest.approx(expected)
    assert values(found.comparison.difference.figures("0.5"), expected) == pytest.approx(
        {key: expected[key] - old[key] for key in expected}
    )
    for group in found.slices[0].groups:
        rows = groups == int(group.name)
        expected = by_scikit_learn(label[rows], ours[rows], weight[rows] if weighted else None)
        assert values(group.candidate.figures("0.5"), expected) == pytest.approx(expected)
    assert found.baselines["nothing"]["hamming_loss"].value == pytest.approx(
        metrics.hamming_loss(label, np.zeros_like(label), sample_weight=weight)
    )


def test_each_label_is_its_own_binary_report_and_a_rule_is_solved_for_each():
    _, label, score, _ = example()
    settings = {"thresholds": {"best": {"best": "f1"}}}
    found = report(label, score, settings)
    for n, name in enumerate(NAMES):
        ours, alone = found.candidate.classes[name], report_of(label[:, n], score[:, n], settings).candidate
        assert ours.at == alone.at
        assert ours.overall == {key: alone.overall[key] for key in alone.overall.keys() - CALIBRATION_KEYS}
    solved = [each.at["best"]["threshold"].value for each in found.candidate.classes.values()]
    assert len(set(solved)) > 1
    expected = by_scikit_learn(label, score, threshold=np.array(solved))
    assert found.candidate.at["best"]["exact_match"].value == pytest.approx(expected["exact_match"])
    assert "threshold-tuned-on-test" in codes(found)


def test_each_model_can_have_a_value_for_each_label():
    _, label, ours, theirs = example()
    settings = {
        "thresholds": {"live": {"per_label": {"spam": 0.3, "*": 0.6}}},
        "champion": {"thresholds": {"live": {"scam": 0.2, "*": 0.4}}},
    }
    found = report(label, ours.astype(np.float32), settings, champion=theirs)
    for results, score, cuts in (
        (found.candidate, ours, [0.3, 0.6, 0.6]),
        (found.comparison.champion, theirs, [0.4, 0.4, 0.2]),
    ):
        expected = metrics.f1_score(label, score >= cuts, average="micro")
        assert results.at["live"]["f1_micro"].value == pytest.approx(expected)
    assert found.thresholds[0].solved_on is None


def test_a_pooled_share_has_the_variance_of_rows_not_of_labels():
    _, label, score, _ = example()
    rows, _ = np.nonzero(label)
    fit = sm.OLS((score >= 0.5)[label].astype(float), np.ones(len(rows))).fit(
        cov_type="cluster", cov_kwds={"groups": rows, "use_correction": False}
    )
    share, size = fit.params[0], fit.params[0] * (1 - fit.params[0]) / fit.bse[0] ** 2
    recall = report(label, score).candidate.at["0.5"]["recall_micro"]
    assert size < 0.9 * len(rows)
    assert (recall.low, recall.high) == pytest.approx(proportion_confint(share * size, size, method="wilson"))


def test_copies_of_one_label_add_no_evidence():
    _, label, score, _ = example(labels=1)
    alone = report_of(label[:, 0], score[:, 0]).candidate.at["0.5"]
    copies = report(label.repeat(20, axis=1), score.repeat(20, axis=1)).candidate.at["0.5"]
    for key, same in {
        "recall_micro": "recall",
        "hamming_loss": "error_rate",
        "exact_match": "accuracy",
    }.items():
        assert (copies[key].low, copies[key].high) == pytest.approx((alone[same].low, alone[same].high))


def test_errors_that_exclude_each_other_do_not_shrink_an_interval_to_nothing():
    label = np.ones((50, 2), bool)
    found = report(label, np.eye(2, dtype=bool)[np.arange(50) % 2]).candidate.overall["recall_micro"]
    assert (found.low, found.high) == pytest.approx(proportion_confint(50, 100, method="wilson"))


def test_a_macro_averages_interval_is_the_jackknifes():
    _, label, score, _ = example()
    given = score >= 0.5
    cells = np.stack([2 * (label & given), label.astype(int) + given])
    left_out = np.divide(*(cells.sum(axis=1, keepdims=True) - cells)).mean(axis=1)
    found = report(label, score).candidate.at["0.5"]["f1_macro"]
    assert found.high - found.value == pytest.approx(Z * np.sqrt(299 * left_out.var()), rel=0.02)


def test_counts_are_repeated_rows():
    random, label, ours, theirs = example(rows=80)
    count = random.integers(1, 4, 80)
    short = all_figures(report(label, ours, champion=theirs, count=count.astype(float)))
    label, ours, theirs = (each.repeat(count, axis=0) for each in (label, ours, theirs))
    for place, found in all_figures(report(label, ours, champion=theirs)).items():
        assert short[place].numbers == pytest.approx(found.numbers, nan_ok=True, abs=1e-6), place


def test_clusters_of_copies_widen_the_interval():
    _, label, score, _ = example()
    alone = report(label, score).candidate.figures("0.5")
    copied = report(label.repeat(4, axis=0), score.repeat(4, axis=0), cluster=np.arange(300).repeat(4))
    for key in ("recall_micro", "f1_macro", "exact_match", "roc_auc_micro"):
        assert copied.candidate.figures("0.5")[key].low == pytest.approx(alone[key].low, abs=1e-3)


def test_a_label_with_no_case_is_undefined_and_its_false_alarms_count():
    _, label, score, _ = example()
    label[:, 2] = False
    gates = {
        "every": {"metric": "recall", "class": "*", "at_least": 0.1},
        "macro": {"metric": "recall_macro", "at_least": 0.1},
        "micro": {"metric": "recall_micro", "at_least": 0.1},
    }
    found = report(label, score, {"gates": gates})
    assert statuses(found) == {
        "every": ("inconclusive", "no-positives"),
        "macro": ("inconclusive", "undefined-label"),
        "micro": ("pass", None),
    }
    assert found.candidate.at["0.5"]["fp"].value == (~label & (score >= 0.5)).sum()
    assert "labels-untested" in codes(found)
    assert set(found.multilabel.curves) == {"spam", "abuse"}


def test_no_row_has_a_label():
    nothing = np.zeros((40, 3), bool)
    found = report(nothing, np.full((40, 3), 0.1), champion=np.full((40, 3), 0.2)).candidate.figures("0.5")
    assert found["exact_match"].value == 1
    assert found["exact_match"].low < 1
    assert found["recall_micro"].note == "no-positives"
    assert found["roc_auc_micro"].value is None


def test_gates_on_one_label_every_label_and_the_champion():
    _, label, ours, theirs = example(rows=1500)
    ours[:, 1] *= 0.6
    gates = {
        "spam": {"metric": "recall", "class": "spam", "at_least": 0.7},
        "every": {"metric": "recall", "class": "*", "at_least": 0.7},
        "errors": {"metric": "hamming_loss", "at_most": 0.25},
        "kept": {"metric": "recall_micro", "max_worsening": 0.02},
        "ranked": {"metric": "roc_auc_macro", "max_worsening": 0.05},
    }
    found = report(label, ours, {"gates": gates, "champion": {}}, champion=theirs)
    assert [gate.status for gate in found.gates] == ["pass", "fail", "pass", "fail", "pass"]
    assert (found.gates[1].class_name, found.gates[1].statuses) == ("abuse", {"pass": 2, "fail": 1})
    assert "worse-than-champion" in codes(found)


def test_a_pass_must_survive_an_unseen_row_that_is_wrong_throughout():
    label = np.ones((100, 10), bool)
    given = label.copy()
    given[np.arange(5), np.arange(5)] = False
    found = report(label, given, {"gates": {"g": {"metric": "recall_micro", "at_least": 0.98}}})
    assert (found.gates[0].status, found.gates[0].estimate.note) == ("inconclusive", "widened")


def test_many_small_labels_do_not_pass_on_the_bias_of_average_precision():
    random = np.random.default_rng(1)
    label = np.arange(600)[:, None] % 60 == np.arange(200) % 60
    gates = {"g": {"metric": "average_precision_macro", "at_least": 1 / 60}}
    found = report(label, random.random(label.shape), {"gates": gates})
    assert found.gates[0].estimate.low < 1 / 60 < found.gates[0].estimate.value
    assert (found.gates[0].status, found.gates[0].estimate.note) == ("inconclusive", "widened")


def test_rows_without_an_answer_count_as_errors():
    _, label, score, _ = example(rows=1000)
    unscored = Predictions("multilabel", NAMES, np.ones((200, 3), bool), {})
    settings = {"gates": {"g": {"metric": "recall_micro", "at_least": 0.7}}}
    assert statuses(report(label, score, settings)) == {"g": ("pass", None)}
    assert statuses(report(label, score, settings, unscored=unscored)) == {
        "g": ("inconclusive", "unscored-rows")
    }


def test_thresholds_are_solved_on_tuning_rows():
    (_, label, score, _), (_, other, tuned, _) = example(rows=600), example(seed=1, rows=600)
    settings = {"thresholds": {"t": {"best": "f1"}}, "gates": {"g": {"metric": "f1_micro", "at_least": 0.6}}}
    assert statuses(report(label, score, settings)) == {"g": ("inconclusive", "tuned-on-test")}
    assert statuses(report(label, score, settings, tuning=labelled(other, tuned))) == {"g": ("pass", None)}


def test_a_champion_that_gives_labels_or_raw_scores():
    _, label, ours, theirs = example(rows=1000)
    found = report(label, ours, champion=theirs >= 0.5).comparison.difference
    assert found.at["0.5"] == report(label, ours, champion=theirs).comparison.difference.at["0.5"]
    assert found.overall["roc_auc_micro"].note == "no-scores"
    settings = {
        "thresholds": {"t": {"per_label": {"*": 5}}},
        "champion": {},
        "gates": {"g": {"metric": "f1_micro", "max_worsening": 0.2}},
    }
    guessed = report(label, ours * 10, settings, champion=theirs * 10)
    assert statuses(guessed) == {"g": ("inconclusive", "champion-threshold-guessed")}
    assert "champion-threshold-missing" in codes(report(label, ours, champion=theirs * 10))


def test_a_weak_group_and_an_inverted_label_are_found():
    random, label, score, _ = example(rows=1000)
    groups = random.integers(0, 2, 1000)
    assert codes(report(label, score, groups=groups)) == []
    score[groups == 1] *= 0.7
    found = report(label, score, groups=groups)
    assert {group.name for group in found.slices[0].groups if group.weak} >= {"1"}
    weak = {
        each.values["group"]: each.values["metric"] for each in found.findings if each.code == "weak-group"
    }
    assert weak["1"] == "recall_micro"
    score[:, 2] = 1 - score[:, 2]
    assert report(label, score).findings[0].values == {"count": 1, "labels": 3, "example": "scam"}


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ({"gates": {"g": {"metric": "recall", "at_least": 0.5}}}, "recall_micro"),
        ({"gates": {"g": {"metric": "f1_weighted", "at_least": 0.5}}}, "no weighted average"),
        ({"gates": {"g": {"metric": "exact_match", "class": "spam", "at_least": 0.5}}}, "over all labels"),
        ({"gates": {"g": {"metric": "recall", "class": "spma", "at_least": 0.5}}}, 'no label "spma"'),
        ({"gates": {"g": {"metric": "answered_rate", "class": "spam", "at_least": 0.5}}}, "answered_rate"),
        ({"thresholds": {"t": {"per_label": {"spam": 0.5}}}}, 'no value for "abuse"'),
        ({"thresholds": {"t": {"per_label": {"spma": 0.5, "*": 0.5}}}}, 'no label "spma"'),
        ({"thresholds": {"t": {"per_label": {"*": 70}}}}, "Write 70% as 0.7"),
        ({"champion": {"direction": "lower"}}, "champion.direction"),
        ({"prevalence": 0.1}, "prevalence"),
        ({"abstain_below": 0.5}, "abstain_below"),
    ],
)
def test_settings_that_do_not_fit_are_refused(settings, says):
    with pytest.raises(ReportgenError, match=says):
        report(*example(rows=30)[1:3], settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"thresholds": {"t": {"per_label": {"*": 0.5}}}},
        {"champion": {"thresholds": {"0.5": {"*": 0.5}}}},
    ],
)
def test_other_tasks_refuse_what_is_for_labels(settings):
    with pytest.raises(ReportgenError, match="multilabel"):
        report_of([0, 1], [0.2, 0.8], settings, champion=[0.3, 0.7])
