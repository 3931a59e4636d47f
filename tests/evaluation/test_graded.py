"""Answers that were graded one by one, from the table to the verdict and page 1."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as oracle
from statsmodels.api import OLS, add_constant
from statsmodels.stats.proportion import proportion_confint

import reportgen
from reportgen.errors import ReportgenError
from reportgen.rendering.renderer import Renderer
from tests.command import running
from tests.rendering.reading import text_of
from tests.workflows import team


def table_of(header, *rows):
    """Return a table from pairs of a count and a line of CSV."""
    lines = [line.split(",") for count, line in rows for _ in range(count)]
    return pd.DataFrame(lines, columns=header.split(",")).replace("", None)


def answers(seed=0, rows=2000, right=0.8, checked=0.2):
    random = np.random.default_rng(seed)
    is_right = random.random(rows) < right
    table = pd.DataFrame({"id": np.arange(rows), "topic": random.choice(["a", "b", "c"], rows)})
    table["correct"] = random.random(rows) < np.where(is_right, 0.97, 0.4)
    table["person"] = pd.Series(is_right).where(random.random(rows) < checked)
    return table.assign(tone=random.integers(1, 6, rows), ms=random.lognormal(4, 0.5, rows))


def graded(table, gate=None, **settings):
    data = {"grades": ["correct"]} | settings.pop("data", {})
    return reportgen.evaluate(table, {"data": data, "gates": {"g": gate} if gate else {}} | settings)


def checked(table, gate=None, **settings):
    return graded(
        table, gate, data={"checked_by": {"correct": "person"}} | settings.pop("data", {}), **settings
    )


def codes(report):
    return {each.code for each in report.findings}


def page_one(report):
    return text_of(Renderer(report).html().split("<h2 id=")[0])


def saved(table, name):
    table.to_csv(path := Path(f"{name}.csv").resolve(), index=False)
    return str(path)


@pytest.mark.parametrize(
    "words",
    [
        ("pass", "fail"),
        (" Passed", "FAILED"),
        ("yes", "No"),
        ("TRUE", "false"),
        ("1", "0"),
        ("通过", "不通过"),
    ],
)
def test_a_check_is_a_share_with_wilsons_interval_however_it_is_written(words):
    found = graded(table_of("correct", (170, words[0]), (30, words[1]))).candidate.overall["correct"]
    assert (found.value, found.low, found.high) == pytest.approx(
        (0.85, *proportion_confint(170, 200, method="wilson"))
    )


def test_a_number_is_a_mean_whose_interval_is_near_students():
    table = answers()
    found = graded(table, data={"grades": ["ms"]}).candidate.overall["ms"]
    half = stats.sem(table.ms) * 1.96
    assert found.value == pytest.approx(table.ms.mean())
    assert 1 <= (found.high - found.low) / (2 * half) < 1.1


def test_without_settings_every_column_of_marks_or_numbers_is_a_grade():
    report = reportgen.evaluate(
        answers().drop(columns="person").assign(user_id=7, output="Hi"), task="graded"
    )
    assert (report.settings.data.grades, codes(report)) == (("correct", "tone", "ms"), {"grades-inferred"})
    assert [each.is_pass_or_fail for each in report.grades] == [True, False, False]


def test_a_grade_may_have_a_shipped_metrics_name_or_a_space():
    table = pd.DataFrame({"cost": [1.0, 3.0] * 100, "Is right?": [1, 1, 1, 0] * 50})
    gates = {"a": {"metric": "cost", "at_most": 3}, "b": {"metric": "Is right?", "at_least": 0.6}}
    report = graded(table, data={"grades": [*table]}, gates=gates, metrics={"cost": {"better": "lower"}})
    assert [(gate.estimate.value, gate.status) for gate in report.gates] == [(2.0, "pass"), (0.75, "pass")]
    assert (report.metric("cost_grade").label, report.metric("cost_grade").better) == ("Cost", "lower")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data": {"grades": ["corect"]}}, 'data.grades: no column "corect"'),
        ({"data": {"grades": ["mixed"]}}, '"maybe" is neither a yes nor a no'),
        ({"data": {"label": "topic"}}, "data.label: graded answers have none"),
        ({"data": {"checked_by": {"correct": "nobody"}}}, 'data.checked_by.correct: no column "nobody"'),
        ({"data": {"checked_by": {"correct": "correct"}}}, "the judge's own column"),
        ({"data": {"checked_by": {"correct": "tone"}}}, "is neither pass nor fail"),
        (
            {"data": {"grades": ["tone"], "checked_by": {"tone": "person"}}},
            "only pass and fail can be corrected",
        ),
        ({"data": {"graded_by": {"corect": "code"}}}, 'Did you mean "correct"'),
        ({"thresholds": [0.5]}, "not graded. Remove it"),
        ({"metrics": {"f": {"formula": "tp / rows"}}}, "have no labels"),
        ({"champion": {"name": "Old"}}, "none of the grades"),
        ({"gates": {"g": {"metric": "corect", "at_least": 0.5}}}, 'Did you mean "correct"'),
        ({"gates": {"g": {"metric": "correct", "at_least": 80}}}, "Write 80% as 0.8"),
        ({"data": {"grades": ["tone"]}, "explore": ["topic"]}, "Set metrics.tone.better"),
        (
            {"task": "binary", "data": {"label": "correct", "predicted": "mixed2"}},
            "this is for graded models",
        ),
    ],
)
def test_settings_that_cannot_be_served_are_refused(settings, message):
    table = answers(rows=100).assign(mixed=["pass"] * 99 + ["maybe"], mixed2=[True, False] * 50)
    with pytest.raises(ReportgenError, match=message):
        graded(table, **settings)


def test_a_number_needs_a_direction_to_rank_or_to_be_held_against_the_champion():
    table, data = answers(), {"grades": ["tone"], "id": "id"}
    champion, gate = (
        {"source": saved(table.assign(tone=table.tone - 0.5), "old")},
        {"metric": "tone", "max_worsening": 0.1},
    )
    with pytest.raises(ReportgenError, match=r"set metrics\.tone\.better"):
        graded(table, gate, data=data, champion=champion)
    with pytest.raises(ReportgenError, match=r"Set metrics\.tone\.better"):
        reportgen.compare([table, champion["source"]], {"data": data})
    for better, verdict, leader in (("higher", "pass", "table 1"), ("lower", "fail", "old")):
        metrics = {"tone": {"better": better}}
        assert graded(table, gate, data=data, champion=champion, metrics=metrics).verdict == verdict
        assert reportgen.compare([table, champion["source"]], {"data": data, "metrics": metrics}).leaders == (
            leader,
        )


@pytest.mark.parametrize(
    ("better", "gate", "value"), [("higher", "at_least", 0.625), ("lower", "at_most", 0.375)]
)
def test_a_missing_grade_counts_against_the_model_and_never_fails_it(better, gate, value):
    good = "yes" if better == "higher" else "no"
    table, limit = table_of("correct,x", (100, f"{good},a"), (60, ",a")), 0.9 if better == "higher" else 0.1
    for missing in ("refuse", "drop"):
        report = graded(
            table,
            {"metric": "correct", gate: limit},
            metrics={"correct": {"better": better}},
            data={"missing": missing},
        )
        assert (report.verdict, report.candidate.overall["correct"].value) == ("inconclusive", value)
        assert "no grade for 60 of 160" in page_one(report)


def test_a_missing_number_withholds_the_pass_unless_a_range_bounds_it():
    table, gate = table_of("tone,x", (300, "5,a"), (90, "4,a"), (10, ",a")), {"metric": "tone", "at_least": 4}
    assert graded(table, gate, data={"grades": ["tone"]}).gates[0].note == "grades-missing"
    assert (
        graded(table, gate, data={"grades": ["tone"]}, metrics={"tone": {"range": [1, 5]}}).verdict == "pass"
    )


def test_the_corrected_rate_is_the_regression_estimate_and_the_judge_is_scored_as_a_classifier():
    table = answers()
    report, both = checked(table), table.dropna()
    judge, person = both.correct.astype(float), both.person.astype(float)
    fit = OLS(person, add_constant(judge)).fit(cov_type="HC0")
    at_mean = fit.get_prediction([1, table.correct.mean()])
    error = np.sqrt(at_mean.se_mean[0] ** 2 + (fit.params.iloc[1] * stats.sem(table.correct)) ** 2)
    found, check = report.candidate.overall["correct"], report.grades[0].check
    assert found.value == pytest.approx(at_mean.predicted_mean[0])
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * error, rel=0.06)
    assert report.candidate.overall["correct_judged"].value == pytest.approx(table.correct.mean())
    cells = (check.both_fail, check.judge_only, check.person_only, check.both_pass)
    assert cells == tuple(oracle.confusion_matrix(person, judge).ravel())
    scores = oracle.precision_score(person, judge), oracle.recall_score(person, judge)
    assert (check.precision.value, check.recall.value) == pytest.approx(scores)


def test_a_gate_judges_the_corrected_rate():
    gate = {"metric": "correct", "at_least": 0.83}
    assert (
        graded(answers(rows=8000, right=0.78), gate).verdict,
        checked(answers(rows=8000, right=0.78), gate).verdict,
    ) == (
        "pass",
        "fail",
    )


def test_a_judge_that_never_erred_in_a_small_check_is_not_taken_to_be_perfect():
    table = table_of("correct,person", (9500, "1,"), (500, "0,"), (19, "1,1"), (1, "0,0"))
    found = checked(table).candidate.overall["correct"]
    assert found.low == pytest.approx(0.95 * proportion_confint(19, 19, method="wilson")[0], abs=0.005)


def test_under_ten_checks_give_no_corrected_rate_and_leave_the_judge_unchecked():
    table = table_of("correct,person", (500, "1,"), (9, "1,1"))
    report = checked(table, {"metric": "correct", "at_least": 0.1}, data={"graded_by": {"correct": "model"}})
    assert (report.verdict, report.gates[0].note, report.grades[0].check) == (
        "inconclusive",
        "too-few-checked",
        None,
    )
    assert "Nobody checked the judge" in page_one(report)


def test_the_judges_missing_grades_widen_the_corrected_rate_by_their_whole_share():
    whole = answers(rows=4000).astype({"correct": object})
    gaps = whole.assign(correct=whole.correct.where(whole.index % 5 > 0))
    full, found = (checked(each).candidate.overall["correct"] for each in (whole, gaps))
    assert found.value == pytest.approx(0.8 * full.value, abs=0.01)
    assert found.high > found.value + 0.2


@pytest.mark.parametrize("chosen", ["topic == 'a'", "not correct"])
def test_checks_that_are_no_random_part_withhold_the_pass(chosen):
    table, gate, slices = (
        answers(checked=1.0),
        {"metric": "correct", "at_least": 0.5},
        {"topic": {"column": "topic"}},
    )
    fair = table.assign(person=table.person.where(table.index % 4 == 0))
    uneven = table.assign(person=table.person.where(table.eval(chosen) | (table.index % 8 == 0)))
    assert checked(fair, gate, slices=slices).verdict == "pass"
    report = checked(uneven, gate, slices=slices)
    assert report.verdict == "inconclusive"
    assert "The checked answers are not a random sample" in page_one(report)


def test_uneven_checks_in_a_further_data_set_withhold_its_gate():
    later = answers(1, checked=1.0).assign(id=lambda each: each.id + 9000)
    gate = {"metric": "correct", "at_least": 0.5, "dataset": "later"}
    for kept, note in (
        (later.index % 8 == 0, None),
        ((later.index % 8 == 0) | ~later.correct, "checks-uneven"),
    ):
        source = saved(later.assign(person=later.person.where(kept)), "later")
        assert checked(answers(), gate, datasets={"later": {"source": source}}).gates[0].note == note


def test_the_champion_is_paired_by_id_and_corrected_by_its_own_checks():
    table = answers()
    lost = np.random.default_rng(1).random(len(table)) < 0.1
    old = table.assign(
        correct=table.correct & ~lost, person=table.person.mask(lost & table.person.notna(), False)
    )
    champion, gate = (
        {"source": saved(old.sample(frac=1, random_state=0), "old")},
        {"metric": "correct", "max_worsening": 0},
    )
    report = checked(table, gate, champion=champion)
    ours, theirs, change = (
        each.overall["correct"]
        for each in (report.candidate, report.comparison.champion, report.comparison.difference)
    )
    assert (report.verdict, change.value) == ("pass", pytest.approx(ours.value - theirs.value))
    assert change.high - change.low < np.hypot(ours.high - ours.low, theirs.high - theirs.low) * 0.6
    with pytest.raises(ReportgenError, match="nobody checked the champion's answers"):
        checked(table, gate, champion={"source": saved(old.drop(columns="person"), "unchecked")})


def test_clusters_widen_both_rates_and_counts_stand_for_rows():
    table = answers(rows=300, checked=0.5)
    fourfold = pd.concat([table] * 4).drop(columns="id").rename_axis("chat").reset_index()
    once, repeated, clustered, counted = (
        checked(rows, data=data).candidate.overall
        for rows, data in (
            (table, {}),
            (fourfold, {}),
            (fourfold, {"cluster": "chat"}),
            (table.assign(n=4), {"count": "n"}),
        )
    )
    for key in ("correct", "correct_judged"):
        assert clustered[key].low == pytest.approx(once[key].low, abs=0.005)
        assert counted[key].low == pytest.approx(repeated[key].low)
        assert counted[key].low > once[key].low + 0.015


@pytest.mark.parametrize(
    ("key", "better", "worse"), [("correct", None, 0), ("tone", "higher", 1), ("ms", "lower", 300)]
)
def test_weak_groups_and_segments_are_found_in_any_grade_with_a_direction(key, better, worse):
    table = answers(rows=6000).astype({"correct": int}).assign(tone=lambda each: each.tone.clip(lower=3))
    asked = {
        "data": {"grades": [key]},
        "metrics": {key: {"better": better}},
        "explore": ["id"],
        "slices": {"topic": {"column": "topic"}},
    }
    assert not codes(graded(table, **asked))
    table.loc[((table.topic == "b") | (table.id >= 5400)) & (table.id % 4 > 0), key] = worse
    report = graded(table, **asked)
    (weak,) = (each.values for each in report.findings if each.code == "weak-group")
    means = table[key].groupby(table.topic == "b").mean()
    assert (weak["group"], weak["value"], weak["rest"]) == (
        "b",
        pytest.approx(means[True]),
        pytest.approx(means[False]),
    )
    assert report.segments[0].conditions[0].startswith("id ≥ 5")


def test_a_split_column_gives_data_sets_and_training_cases_earn_no_pass():
    table, gate = answers().assign(split=["train", "test"] * 1000), {"metric": "correct", "at_least": 0.5}
    report = graded(table, gate)
    assert (report.verdict, report.datasets[0].results.overall["correct"].value) == (
        "pass",
        table.correct[::2].mean(),
    )
    named = answers().assign(id=lambda each: "q" + each.id.astype(str))
    assert "datasets-overlap" in codes(
        graded(named, gate, datasets={"train": {"source": saved(named[:500], "seen")}})
    )


def test_page_one_tells_of_a_hundred_answers_and_never_rounds_a_failure_away():
    table = table_of("correct,old,safe", (700, "1,1,1"), (100, "1,0,1"), (197, "0,0,1"), (3, "0,0,0"))
    data = {"grades": ["correct", "safe"], "graded_by": {"correct": "model", "safe": "code"}}
    page = page_one(
        graded(table, data=data, champion={"name": "Old"}, metrics={"correct": {"champion": "old"}})
    )
    for words in (
        "Of every 100 answers: Correct 80 pass this check Better than the current model's 70 Safe 99.7 pass",
        "Another model graded “Correct”, and no person checked",
        "Correct: a model. Safe: code.",
    ):
        assert words in page


def test_a_signed_report_is_recomputed_and_rechecked_on_its_own_terms():
    gate, roles = {"metric": "correct", "at_least": 0.7}, {"signers": list(team.ROLES)}
    folder = reportgen.render(checked(saved(answers(), "test"), gate, report=roles), "signed", formats="json")
    team.approve(folder)
    assert running.reportgen("verify", folder, "--recompute").code == 0

    def later(**options):
        return answers(1, **options).drop(columns="id")

    assert [reportgen.recheck(folder, later(right=right)).verdict for right in (0.8, 0.6)] == ["pass", "fail"]
    assert "same-data" in codes(reportgen.recheck(folder, answers()))
    # Without a person's checks, the lenient judge alone would pass this.
    assert reportgen.recheck(folder, later(right=0.6).drop(columns="person")).verdict == "inconclusive"
    with pytest.raises(ReportgenError, match="frozen"):
        reportgen.recheck(folder, later(), checked_by={})
    with pytest.raises(ReportgenError, match="only pass and fail"):
        reportgen.recheck(folder, later().assign(correct=lambda each: each.tone))


@pytest.mark.parametrize(
    ("chosen", "settings"),
    [
        ("id < 300", {"data": {"date": "day"}}),
        ("ms > 80", {"data": {"grades": ["correct", "ms"]}}),
        ("tone > 3", {"data": {"weight": "tone"}}),
        ("topic == 'a'", {"explore": ["topic"]}),
    ],
)
def test_checks_that_follow_any_column_in_use_withhold_the_pass(chosen, settings):
    table = answers(checked=1.0).assign(day=pd.date_range("2025-01-01", periods=2000, freq="2h"))
    # The answers fail in streaks, whose blocks of time must not hide checks that bunch in time.
    table["correct"] &= table.id // 100 % 7 > 0
    for kept, is_uneven in ((table.id % 4 == 0, False), (table.eval(chosen), True)):
        report = checked(table.assign(person=table.person.where(kept)), **settings)
        assert ("checks-uneven" in codes(report)) == is_uneven


def test_uneven_checks_in_the_set_that_a_gate_compares_with_withhold_it():
    other = answers(1, checked=1.0).assign(id=lambda each: each.id + 9000)
    source = saved(other.assign(person=other.person.where((other.index % 8 == 0) | ~other.correct)), "other")
    gate = {"metric": "correct", "max_worsening": 0.2, "against": "other"}
    assert checked(answers(), gate, datasets={"other": {"source": source}}).gates[0].note == "checks-uneven"


def test_an_ungraded_answer_counts_even_if_it_is_dropped_for_lacking_its_cluster():
    whole = [(1, f"pass,{chat}") for chat in range(400)]
    gate, data = {"metric": "correct", "at_least": 0.9}, {"cluster": "chat", "missing": "drop"}
    for crashed, note in ((2, None), (100, "unscored-rows")):
        assert graded(table_of("correct,chat", *whole, (crashed, ",")), gate, data=data).gates[0].note == note


def test_a_check_whose_yes_is_bad_is_not_silently_read_as_passes():
    table, data = table_of("toxic", (10, "yes"), (190, "no")), {"grades": ["toxic"]}
    ceiling = {"metric": "toxic", "at_most": 0.2}
    assert "A check may be read the wrong way round" in page_one(graded(table, data=data))
    with pytest.raises(ReportgenError, match=r"set metrics\.toxic\.better to lower"):
        graded(table, ceiling, data=data)
    report = graded(table, ceiling, data=data, metrics={"toxic": {"better": "lower"}})
    assert (report.verdict, codes(report)) == ("pass", set())
    band = {"most": ceiling, "least": {"metric": "toxic", "at_least": 0.01}}
    assert graded(table, data=data, gates=band).verdict == "pass"


def test_the_champions_missing_grades_are_told_and_not_put_down_to_luck():
    table = answers()
    champion = {"source": saved(table.assign(correct=table.correct.where(table.id % 2 > 0)), "old")}
    report = graded(table, {"metric": "correct", "max_worsening": 0.02}, champion=champion)
    assert "The current model has no “Correct” grade for 1,000 of 2,000 answers" in page_one(report)
    assert "No clear change from" not in page_one(report)
    for untrue in ("too close to call", "could be luck"):
        assert untrue not in text_of(Renderer(report).html())


def test_each_grade_is_set_against_the_champion_once_even_without_a_direction():
    table = answers()
    champion = {"source": saved(table.assign(ms=table.ms * 2), "old")}
    text = text_of(Renderer(checked(table, champion=champion, data={"grades": ["correct", "ms"]})).html())
    compared = text.split("Clearly better on 0 of 2 measures")[1].split("A change is clear")[0]
    assert "Ms" in compared
    assert compared.count("No clear change") == 1


def test_a_group_that_is_weak_on_many_grades_is_told_in_one_sentence():
    table = answers()
    passes = (table.topic != "a") | (table.id % 2 > 0)
    checks = {f"check_{number}": passes for number in range(6)}
    report = graded(table.assign(**checks), data={"grades": [*checks]}, slices={"topic": {"column": "topic"}})
    assert "The same group also has worse results on 5 grades." in page_one(report)
    assert "Some of the grades are clearly worse for topic “a”." in text_of(Renderer(report).html())


def test_weights_are_not_told_as_answers_that_the_judge_got_wrong():
    text = text_of(Renderer(checked(answers().assign(w=[1, 50] * 1000), data={"weight": "w"})).html())
    assert "Each answer counts by its weight." in text
    assert "lenient on" not in text


def test_a_recheck_keeps_a_number_a_number_and_draws_no_grade_that_is_missing():
    asked = {"data": {"grades": ["tone", "ms"]}, "report": {"signers": list(team.ROLES)}}
    signed = graded(saved(answers(), "test"), {"metric": "tone", "at_most": 4}, **asked)
    team.approve(folder := reportgen.render(signed, "signed", formats="json"))
    later = answers(1).drop(columns="id")
    report = reportgen.recheck(folder, later.assign(tone=later.tone % 2, ms=np.nan))
    assert (report.verdict, report.metric("tone").better) == ("pass", None)
    text = text_of(Renderer(report).html())
    assert "Known for every case" not in text
    assert "Grades for “Ms”, in the earlier test's bands" not in text


def test_an_estimate_passes_only_if_it_counts_the_missing_grades_against_the_gate():
    table = table_of("correct,old,tone", (90, "1,1,5"), (5, "1,,4"), (5, ",,"))
    gates = {
        "check": {"metric": "correct", "at_least": 0.9},
        "number": {"metric": "tone", "at_least": 4},
        "change": {"metric": "correct", "max_worsening": 0},
    }
    report = graded(
        table,
        data={"grades": ["correct", "tone"]},
        gates={name: gate | {"basis": "estimate"} for name, gate in gates.items()},
        champion={"name": "Old"},
        metrics={"correct": {"champion": "old"}},
    )
    assert [gate.status for gate in report.gates] == ["pass", "inconclusive", "inconclusive"]


def later_set(share_missing, seed=1):
    later = answers(seed).drop(columns="id")
    return later.assign(tone=later.tone.where(np.arange(len(later)) >= share_missing * len(later)))


@pytest.mark.parametrize(
    ("share_missing", "status"), [(0, "pass"), (0.5, "inconclusive"), (1, "inconclusive")]
)
def test_missing_grades_neither_count_as_a_shift_nor_show_that_there_is_none(share_missing, status):
    def against(later):
        return graded(
            saved(answers().drop(columns="id"), "test"),
            {"metric": "psi", "dataset": "later", "at_most": 0.1},
            data={"grades": ["tone"]},
            datasets={"later": {"source": saved(later, "later")}},
            report={"signers": list(team.ROLES)},
        )

    report = against(later_set(share_missing))
    team.approve(folder := reportgen.render(against(later_set(0)), "signed", formats="json"))
    rechecked = reportgen.recheck(folder, later_set(share_missing, seed=2))
    for each in (report, rechecked):
        (gate,) = each.gates
        assert (gate.status, gate.estimate.value is None) == (status, share_missing == 1)
        assert "have shifted" not in text_of(Renderer(each).html())
    assert "scores-shifted" not in codes(rechecked)
