from pathlib import Path

import numpy as np
import pytest

from reportgen.errors import ReportgenError
from reportgen.settings.load import load_settings, parse_assignment


@pytest.fixture
def load(tmp_path):
    def load(text, *assignments, **overrides):
        path = tmp_path / "settings.yaml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(path, overrides | dict(map(parse_assignment, assignments)))

    return load


@pytest.mark.parametrize(
    "text", ["NO", "on", "1.10", "01", "0x1F", "1e3", "true", "None", "2024-01-01", "12:30"]
)
def test_scalars_stay_as_written(load, text):
    settings = load(f"model: {{version: {text}}}\nslices: {{{text}: {{column: a}}}}", f"data.positive={text}")
    assert (settings.model.version, settings.data.positive, *settings.slices) == (text, text, text)


def test_numbers_and_switches_are_read_where_they_belong(load):
    settings = load("costs: {false_positive: 10, false_negative: amount}\nreport: {one_page: yes}\nbeta: .5")
    assert (settings.costs.false_positive, settings.costs.false_negative) == (10, "amount")
    assert (settings.report.one_page, settings.beta) == (True, 0.5)


@pytest.mark.parametrize(
    "text", ["", "# nothing\n", "---\n", "\ufeffgates:\r\nslices:\r\ndata:\r\n  label:\r\n"]
)
def test_what_is_left_empty_is_unset(load, text):
    assert load(text) == load_settings(None, {})


def test_anchors_and_merges(load):
    gates = load("gates:\n  a: &a {metric: recall, at_least: 0.5}\n  b: {<<: *a, at_least: 0.6}").gates
    assert (gates["b"].metric, gates["b"].at_least) == ("recall", 0.6)


def test_file_paths_start_at_the_file_and_flag_paths_here(load, tmp_path):
    settings = load(
        "data: {source: a/*.csv}\ntuning: {source: 'runs:/1/v.csv'}\n"
        "report: {logo: ../l.png, templates: ~/t}",
        "data.labels_from=l.csv",
        champion="old.csv",
    )
    assert (settings.data.source, settings.tuning.source) == (str(tmp_path / "a/*.csv"), "runs:/1/v.csv")
    assert (settings.report.logo, settings.report.templates) == (
        str(tmp_path.parent / "l.png"),
        str(Path.home() / "t"),
    )
    assert settings.champion.source == str(Path.cwd() / "old.csv")
    assert settings.data.labels_from == str(Path.cwd() / "l.csv")


def test_overrides_win_and_keep_the_rest(load):
    settings = load(
        "data: {label: a, score: b, weight: w}\nthresholds: [0.1]\nslices: {r: {column: region}}\n"
        "report: {title: Kept}",
        *["data.score=d", "data.weight=", "report.accent=#123456", "report.signers=[A, B]"],
        *["thresholds.review.capacity=0.02", "champion.thresholds.0.7=0.8"],
        score="c",
        thresholds=np.array([0.7, 5]),
        slices=["a.b"],
        report={"language": "zh"},
    )
    assert (settings.data.label, settings.data.score, settings.data.weight) == ("a", "d", None)
    assert (list(settings.thresholds), list(settings.slices)) == (["0.7", "5", "review"], ["r", "a.b"])
    assert settings.champion.thresholds == {"0.7": 0.8}
    report = settings.report
    assert (report.title, report.language, report.accent, report.signers) == (
        "Kept",
        "zh",
        "#123456",
        ("A", "B"),
    )
    assert load_settings(settings, {}) == settings


def test_the_predicted_flag_replaces_the_file_s_score(load):
    assert load("data: {score: s}", predicted="hat").data.score is None
    assert load("data: {score: s}", predicted="hat", score="t").data.score == "t"
    assert load("data: {score: s}", "data.predicted=hat").data.score == "s"
    assert load("", predicted="hat").data.predicted == "hat"


def test_the_caller_s_mapping_is_left_alone():
    given = {"data": {"source": "p.csv"}, "thresholds": [0.5]}
    load_settings(given, {"label": "y"})
    assert given == {"data": {"source": "p.csv"}, "thresholds": [0.5]}


def test_a_threshold_s_number_may_be_spelt_any_way(load):
    settings = load(
        "thresholds: [.7, 5]\noperating: 5.0\ngates: {g: {metric: recall, at_least: 0, threshold: 0.70}}"
    )
    assert (settings.operating, settings.gates["g"].threshold) == ("5", "0.7")


def test_what_the_data_may_supply_is_left_to_the_evaluation(load):
    gate = load("gates: {g: {metric: recall, at_least: 0.5, threshold: 0.3, slice: region}}").gates["g"]
    assert (gate.threshold, gate.slice) == ("0.3", "region")


def test_all_mistakes_are_listed_together(load):
    with pytest.raises(ReportgenError) as refusal:
        load("""
            label: y
            data: {source: p.csv, scor: s, missing: dorp, score: [a], predict: maybe}
            tuning: v.csv
            thresholds: {review: {capacity: 2}, block: 90%, odd: {capcity: 0.1}, cheap: {best: cost}, none: }
            operating: reveiw
            champion: {thresholds: {blok: 0.8}}
            slices: {region: {column: region}, size: {bins: [1]}}
            gates:
              a: {metric: recal, at_least: "0,5", slice: regoin}
              b: {metric: recall, at_least: 80, threshold: blocked}
            report: {accent: blue, signers: Risk}
            """)
    assert str(refusal.value).split("\n  ")[1:] == [
        "data.score: found a list of 1. Give one piece of text, in quotes if it holds : or a bracket.",
        'data.missing: found "dorp". Did you mean "drop"?',
        'data.predict: found "maybe". Write true or false.',
        'data.scor: unknown key. Did you mean "score"?',
        'tuning: found "v.csv". Give keys with values: source, artifact, sheet.',
        'thresholds.review.capacity: found "2". Give a number of at most 1. Write 2% as 0.02.',
        'thresholds.block: found "90%". Write it as 0.9.',
        'thresholds.odd.capcity: unknown key. Did you mean "capacity"?',
        "thresholds.none: no value. Give a number, such as 0.8.",
        "slices.size.column: missing. Add it. The column to group by.",
        'gates.a.metric: no metric "recal". Did you mean "recall"?',
        'gates.a.at_least: found "0,5". Write a decimal point and no thousands separator, as in 1250.5.',
        "gates.b: recall lies between 0 and 1, not at 80. Write 80% as 0.8.",
        'report.accent: found "blue". Give a colour such as "#1f4e79".',
        'report.signers: found "Risk". Give a list, as in [first, second].',
        "label: unknown key. Did you mean data.label?",
        'operating: no threshold "reveiw". Did you mean "review"?',
        'gates.b.threshold: no threshold "blocked". Did you mean "block"?',
        'champion.thresholds.blok: no threshold "blok". Did you mean "block"?',
        'gates.a.slice: no slice "regoin". Did you mean "region"?',
        'thresholds.cheap.best: "cost" needs costs. Set costs.false_positive and false_negative.',
    ]


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("gates: {g: {metric: recall, max_worsening: 0.1}}", "gates.g.max_worsening: no champion"),
        ("gates:\n  g:\n", "gates.g: no value"),
        ("thresholds: [0.5, high]", 'thresholds: found "high"'),
        ("thresholds: [{capacity: 0.1}]", "a rule needs a name"),
        ("thresholds: [nan]", "finite"),
        ("thresholds: [0,5, 0,7]", "decimal point"),
        ("slices: {a: {column: a, bins: [100, 1,500]}}", "decimal point"),
        ("slices: {a: {column: a, bins: [1,000]}}", "decimal point"),
        ("thresholds: " + str(list(range(201))), "at most 200"),
        ("data:\n  label: a\n  label: b", 'line 3: duplicate key "label"'),
        ("data:\n\tlabel: a", "line 2: .* not tabs"),
        ('data: {source: "C:\\data\\p.csv"}', "single quotes"),
        ("report:\n  accent: #1f4e79", "line 2: # starts a comment"),
        ("model: {name: !important }", "tag"),
        ("data:\n  label:\xa0y\n  score: s", "no-break space"),
        ("data:\n  label：y\n  score: s", "full-width colon"),
        ("```yaml\nbeta: 1\n```", "Markdown"),
        ("beta: 1\n---\nbeta: 2", "line 2: not valid YAML"),
        ("just text", "Give sections"),
        ("model: {name: a\x00}", "plain UTF-8"),
        ("model: {name: é}".encode("cp1252"), "not UTF-8"),
        pytest.param("#" * 300_000, "larger than 256 KB", id="size"),
        pytest.param("a: " + "[" * 100_000, "levels deep", id="nesting"),
        pytest.param("a: &a [*a]", "levels deep", id="loop"),
        pytest.param(ALIAS_BOMB, "50,000 values", id="aliases"),
    ],
)
def test_a_bad_file_gets_its_cause(load, text, says):
    with pytest.raises(ReportgenError, match=says):
        load(text)


def test_an_empty_name_gets_a_remedy(load):
    with pytest.raises(ReportgenError, match="Give a name that is not empty"):
        load('thresholds: {"": 0.5}')
