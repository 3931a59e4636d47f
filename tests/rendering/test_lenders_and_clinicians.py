import numpy as np
import pandas as pd

import reportgen
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import text_of, with_settings
from tests.rendering.scenarios import report_of


def text(report, section=None, language=None):
    return text_of(Renderer(report, language=language).html(), section)


def test_score_bands_run_from_the_riskiest_in_the_user_s_scale():
    table = pd.DataFrame({"bad": np.arange(1000) < 150, "points": 300.0 + np.arange(1000) // 2})
    report = reportgen.evaluate(table, label="bad", score="points", direction="lower", thresholds=[400])
    said = text(report, "thresholds")
    assert "at or below the threshold" in said
    assert "The first 10% of cases by score hold 66.7% of the positive cases" in said
    assert "300 to 349 100 100 100.0%" in said
    assert "350 to 399 100 50 50.0% (40.4% to 59.6%) 20.0% 100.0%" in said
    assert "The Gini coefficient is 1.000, and KS 1.000." in said
    assert "Flags a score of 400 or less" in text(report, "decision")


def test_a_quarter_with_more_defaults_than_predicted_is_the_risk_on_page_one():
    random = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(-random.normal(-3.45, 0.9, 60_000)))
    quarter = random.choice(["Q1", "Q2", "Q3", "Q4"], len(chance))
    bad = random.random(len(chance)) < chance * np.where(quarter == "Q4", 7.4 / 4.4, 1)
    table = pd.DataFrame({"bad": bad, "p": chance, "quarter": quarter})
    report = reportgen.evaluate(table, label="bad", score="p", thresholds=[0.1], slices=["quarter"])
    late = table[quarter == "Q4"]
    rates = f"the true rate was {late.bad.mean():.1%}, where the model expected {late.p.mean():.1%}"
    assert (
        f"Main risk The model misjudges how likely the outcome is for a group. For quarter “Q4” {rates}"
        in text(report)
    )
    said = text(report, "calibration")
    assert "too few" not in said
    assert "clearly off in 1 of 4 groups" in said
    assert f"quarter “Q4” (clearly off) {late.p.mean():.1%} {late.bad.mean():.1%}" in said


def test_clinical_terms_replace_recall_throughout_but_not_in_the_user_s_words():
    report = with_settings(report_of("pass"), terms="clinical", title="Product recall")
    said = text(report).partition("To reproduce this report")[0]
    assert "Sensitivity" in text(report, "errors")
    assert "Likelihood ratio of a flag" in text(report, "errors")
    assert said.lower().count("recall") == said.count("Product recall") > 0
    chinese = text(report, language="zh")
    assert "灵敏度" in chinese
    assert "召回率" not in chinese
