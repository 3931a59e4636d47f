"""The starters, and the files that are generated from the models."""

import json
import shutil

import jsonschema
import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import reportgen
from reportgen.resources import CONFIG
from reportgen.settings.load import load_settings
from tests.settings.generated import GENERATED, ROOT

STARTERS = sorted(CONFIG.glob("*.yaml"))


@pytest.fixture(scope="module")
def validator():
    schema = json.loads((CONFIG / "settings.schema.json").read_bytes())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", GENERATED)
def test_generated_files_are_current(name):
    read = json.loads if name.endswith(".json") else str
    assert read((ROOT / name).read_text(encoding="utf-8")) == read(GENERATED[name]()), "Run: make generated"


@pytest.mark.parametrize(
    "path", STARTERS + sorted(ROOT.glob("examples/*/*.yaml")), ids=lambda path: path.stem
)
def test_the_schema_accepts_what_is_shipped(validator, path):
    validator.validate(YAML(typ="safe").load(path))


@pytest.mark.parametrize(
    ("given", "valid"),
    [
        ({"thresholds": [0.5, 1], "model": {"version": 7}, "data": {"positive": True}, "gates": None}, True),
        ({"thresholds": {"a": 0.5, "b": {"capacity": 0.1}}, "email": {"from": "a@example.com"}}, True),
        ({"thresholds": ["high"]}, False),
        ({"data": {"lable": "y"}}, False),
        ({"gates": {"g": {"metric": "recal", "at_least": 0.5}}}, False),
        ({"gates": {"g": {"metric": "recall", "at_least": 0.5, "at_most": 0.9}}}, False),
    ],
)
def test_the_schema_and_the_loader_agree(validator, given, valid):
    assert validator.is_valid(given) == valid
    if valid:
        load_settings(given, {})
    else:
        with pytest.raises(reportgen.ReportgenError):
            load_settings(given, {})


@pytest.mark.parametrize("starter", STARTERS, ids=lambda path: path.stem)
def test_a_good_model_passes_each_starter(starter, tmp_path):
    random = np.random.default_rng(0)
    for name in ("predictions", "holdout", "validation", "train", "out_of_time"):
        label = random.random(30_000) < 0.025
        score = 1 / (1 + np.exp(3 - 6 * label - random.normal(size=label.size)))
        columns = {"label": label, "score": score.round(3), "points": (850 - 500 * score).round()}
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
    actual = random.uniform(50, 150, 1000)
    pd.DataFrame({"actual": actual, "predicted": random.normal(actual, 3)}).to_csv(tmp_path / "forecasts.csv")
    has = {name: random.random(1000) < 0.3 for name in ("spam", "abuse")}
    tagged = {f"is_{name}": rows for name, rows in has.items()}
    tagged |= {f"p_{name}": rows * 0.6 + random.uniform(0, 0.33, 1000) for name, rows in has.items()}
    pd.DataFrame(tagged).to_csv(tmp_path / "tagged.csv")
    routed = pd.DataFrame({"team": random.choice(["billing", "sales", "support"], 1000)})
    routed.join(pd.get_dummies(routed.team, "p") * 0.85 + 0.05).to_csv(tmp_path / "routed.csv")
    grades = pd.DataFrame({"correct": random.random(1000) < 0.95, "tone": random.integers(3, 6, 1000)})
    grades.assign(correct_by_person=grades.correct.sample(200, random_state=0)).to_csv(
        tmp_path / "grades.csv"
    )
    report = reportgen.evaluate(None, shutil.copy(starter, tmp_path))
    assert {gate.status for gate in report.gates} == {"pass"}
