"""Rows that do not belong together: splits, stacked models and repeats, and `data.where` as the remedy."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import reportgen as api
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import text_of
from tests.sources.reading import codes, read, refusal, values_of

GOOD = {"gates": {"good": {"metric": "accuracy", "at_least": 0.9}}}


def scored(rows=100, right=0.7, seed=0, **columns):
    """The cases depend on the seed. The first of them are answered rightly."""
    label = np.random.default_rng(seed).integers(0, 2, rows)
    answer = np.where(np.arange(rows) < round(right * rows), label, 1 - label)
    return pd.DataFrame({"y_true": label, "y_pred": answer, **columns})


def stack(*tables):
    return pd.concat(tables, ignore_index=True)


def accuracy(report):
    return report.candidate.overall["rows"].value, report.candidate.overall["accuracy"].value


def splits(column="split", train="train", test="test"):
    return stack(scored(900, 1, seed=1, **{column: train}), scored(100, 0.7, **{column: test}))


@pytest.mark.parametrize(
    "names",
    [
        ("split", "train", "test"),
        ("Data Set", "TRAINING", "Holdout"),
        ("source", "train", "test"),
        ("subset", "val", "test_2024"),
        ("is_train", True, False),
    ],
)
def test_a_single_test_split_is_judged_alone(names):
    report = api.evaluate(splits(*names), GOOD)
    assert (accuracy(report), report.verdict, len(report.datasets)) == ((100, 0.7), "fail", 1)


@pytest.mark.parametrize("names", [("sample", "train", "external"), ("isTest", 0, 1)])
def test_splits_are_a_question_whose_remedy_gives_the_test_rows(names):
    said = refusal(table := splits(*names))
    assert f'"{names[0]}" names several splits' in said
    where = json.loads(re.search("data.where=(.*)'", said)[1])
    report = api.evaluate(table, GOOD | {"data": {"where": where}})
    assert (accuracy(report), report.verdict) == ((100, 0.7), "fail")


@pytest.mark.parametrize(
    "columns",
    [
        {"mode": ["train", "bus", "car", "car"]},
        {"type": ["test", "real", "real", "real"]},
        {"split": [0, 1, 2, 3]},
        {"fold": ["test_1", "test_2", "test_1", "test_2"]},
        {"dataset": ["cifar", "mnist", "cifar", "cifar"]},
        {"model": ["Golf", "Golf", "Forester", "V60"]},
        {"model_name": ["forest"] * 4},
        {"weight": [60, 70, 80, 90], "row": [1, 2, 3, 4], "trial": [1, 1, 2, 2]},
    ],
)
def test_a_column_that_describes_the_case_raises_nothing(columns):
    table = scored(400, **{name: np.tile(values, 100) for name, values in columns.items()})
    assert {finding.severity for finding in read(table).findings} == {"note"}


@pytest.mark.parametrize(
    "settings",
    [
        {"data": {"where": {"split": "train"}}},
        {"data": {"where": {"split": ["test", "train"]}}},
        {"slices": {"split": {"column": "split"}}},
        {"slices": {"s": {"column": "split"}}, "gates": {"g": GOOD["gates"]["good"] | {"basis": "estimate"}}},
    ],
)
def test_training_rows_never_earn_a_pass(settings):
    report = api.evaluate(splits(), GOOD | settings)
    assert (report.verdict, report.findings[0].code) == ("inconclusive", "training-rows")
    assert report.findings[0].values["rows"] == 900


def test_a_folder_is_not_pooled_over_its_splits(save, tmp_path):
    text = scored().to_csv(index=False)
    save(text, "out/train.csv")
    assert "training-rows" in codes(read(tmp_path / "out"))
    assert "training-rows" not in codes(read(tmp_path / "out/train.csv"))
    save(text, "out/test.csv")
    assert "named as different splits" in refusal(tmp_path / "out")
    for split in ("train", "test"):
        save(text, f"hive/split={split}/part.csv")
    assert len(read(tmp_path / "hive").test.label) == 100
    assert len(read(tmp_path / "hive", where={"split": "test"}).test.label) == 100


@pytest.mark.parametrize(
    ("column", "sizes"),
    [
        ("model_name", {"a": 100, "b": 100}),
        ("model", {"xgboost": 100, "rf": 60}),
        (".config", {"x": 100, "y": 99}),
        ("model_version", {"3": 100, "4": 10}),
    ],
)
def test_stacked_models_are_a_question(column, sizes):
    table = stack(*(scored(rows, rows / 125, **{column: name}) for name, rows in sizes.items()))
    assert f'"{column}" names several models' in refusal(table)
    assert accuracy(api.evaluate(table, where={column: next(iter(sizes))})) == (100, 0.8)


def test_where_is_stated_and_its_spelling_does_not_change_the_report():
    table = splits().assign(region=np.tile(["EU", "UK", "US", "us "], 250))
    one, other = (
        api.evaluate(table, where=where)
        for where in ({"split": "test", "region": ["US", "EU"]}, {"region": ["EU", "US"], "split": ["test"]})
    )
    assert (one.id, accuracy(one)[0]) == (other.id, 75)
    html = Renderer(one).html()
    assert "split = test; region = EU / US" in text_of(html, "decision")
    assert "Only rows with “test” in “split” were judged. Rows left out for that: 900." in text_of(html)


@pytest.mark.parametrize(
    ("where", "said"),
    [
        ({"split": ["test", "trian"]}, 'no row to judge has "trian"'),
        ({"splt": "test"}, 'Did you mean "split"'),
        ({"split": []}, "an empty list"),
        ({"split": {"not": "train"}}, "data.where.split"),
    ],
)
def test_a_where_that_cannot_be_met_is_refused(where, said):
    with pytest.raises(api.ReportgenError, match=said):
        api.evaluate(splits(), where=where)


def test_rows_that_where_leaves_out_shape_nothing_and_keep_their_numbers(save):
    path = save("split,label,score\ntrain,maybe,oops\ntest,1,0.9\ntest,0,0.2\nlater,1,0.5\nlater,0,x\n")
    assert read(path, where={"split": "test"}).test.candidate.score.tolist() == [0.9, 0.2]
    assert 'row 6: "x"' in refusal(path, where={"split": "later"})


def test_where_reaches_the_labels_the_champion_and_the_tuning_rows():
    table = splits().assign(id=range(1000))
    apart = {"labels": table[["id", "y_true", "split"]]}
    inferred = read(table[["id", "y_pred"]], apart)
    assert (len(inferred.test.label), len(inferred.datasets["train"].rows.label)) == (100, 900)
    assert len(read(table[["id", "y_pred"]], apart, where={"split": "test"}).test.label) == 100

    restarting = table.assign(id=[*range(900), *range(100)])
    for ours, theirs in ((table, table[["id", "y_pred"]]), (restarting, restarting[::-1])):
        test = read(ours, {"champion": theirs}, where={"split": "test"}).test
        assert test.outputs["champion"].predicted.tolist() == test.candidate.predicted.tolist()
    stranger = stack(table, scored(1, id=5000))[["id", "y_pred"]]
    assert "different rows" in refusal(table, {"champion": stranger}, where={"split": "test"})

    models = stack(scored(40, model="a", split="valid"), scored(40, model="b", split="valid"))
    test = scored(model="a", split="test")
    assert len(read(test, {"tuning": models}, where={"model": "a", "split": "test"}).tuning.label) == 40
    assert "names several models" in refusal(test, {"tuning": models})


def test_a_recheck_makes_the_same_choice_of_rows():
    table = splits().assign(region=np.tile(["EU", "US"], 500))
    folder = api.render(
        api.evaluate(table, where={"split": "test", "region": "EU"}), "signed", formats="json"
    )
    new = scored(200, 0.5, seed=5, region=np.repeat(["EU", "US"], 100))
    assert accuracy(api.recheck(folder, new)) == (100, 1)
    with pytest.raises(api.ReportgenError, match='no column "region"'):
        api.recheck(folder, new.drop(columns="region"))


@pytest.mark.parametrize(
    "marks",
    [
        lambda seed: {"idx": range(600)},
        lambda seed: {"rowIndex": range(600)},
        lambda seed: {".row": range(600)},
        lambda seed: {"seed": seed},
        lambda seed: {"epoch": seed, "id": range(600 * seed, 600 * seed + 600)},
    ],
)
def test_five_seeds_of_the_same_cases_are_not_five_times_the_evidence(marks):
    table = stack(*(scored(600, 0.915).assign(**marks(seed)) for seed in range(5)))
    assert api.evaluate(table[["y_true", "y_pred"]], GOOD).verdict == "pass"
    assert values_of(read(table), "repeated-ids")["repeated"] == 2400
    assert api.evaluate(table, GOOD).gates[0].note == "repeated-cases"
    assert api.evaluate(table.assign(y_pred=table.y_true), GOOD).verdict == "pass"


def test_shuffled_seeds_are_matched_by_an_id_or_else_cannot_pass():
    seeds = (scored(600, 1, patient_id=range(600)).assign(seed=seed) for seed in range(3))
    table = stack(*seeds).sample(frac=1, random_state=0)
    assert read(table).same_case.max() == 599
    assert api.evaluate(table.drop(columns="patient_id"), GOOD).gates[0].note == "repeats-unweighed"
    assert api.evaluate(table, GOOD, where={"seed": 1}).verdict == "pass"


@pytest.mark.parametrize("prevalence", [0.5, 0.02])
def test_row_numbers_that_start_again_in_each_fold_are_no_repeats(prevalence):
    labels = np.random.default_rng(0).random((40, 1000)) < prevalence
    tables = ({"y": label, "pred": label, "index": np.tile(np.arange(200), 5)} for label in labels)
    assert not any("repeated-ids" in codes(read(table)) for table in tables)


def test_unused_weights_are_said():
    table = scored(sample_weight=np.arange(100) % 3 + 1)
    assert values_of(read(table), "weights-unused") == {"column": "sample_weight"}
    assert "weights-unused" not in codes(read(table, weight="sample_weight"))
    assert "weights-unused" not in codes(read(table.assign(sample_weight=1.0)))
    assert values_of(read(scored(n=5)), "counts-unused") == {"column": "n"}
