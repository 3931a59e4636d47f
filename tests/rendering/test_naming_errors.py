"""Every sentence about an error says which error, and none claims more than its figures show."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.language import Language
from reportgen.rendering.outline import build_document
from reportgen.rendering.tasks import wording
from reportgen.report.signoff import Decisions
from tests.rendering.reading import words_in
from tests.rendering.scenarios import BINARY, binary_table, decisions_by_group

pytestmark = pytest.mark.xdist_group("rendering")


def said(report, section=None):
    document = build_document(wording(report, Language()), Decisions())
    return words_in(document.sections[section] if section else document.first_page)


def test_false_alarms_in_one_group_and_misses_in_another_are_each_named():
    page = said(decisions_by_group(A=(900, 100, 450, 550), B=(600, 400, 150, 850)))
    assert "also weaker" not in page
    assert "Of 100 cases that should be cleared, 45 are flagged in g “A”, against 15 elsewhere." in page
    assert "Of 100 frauds, 40 are missed in g “B”, against 10 elsewhere." in page


def test_three_groups_out_of_three_are_not_all_worse_than_the_rest():
    report = decisions_by_group(A=(900, 100, 400, 600), B=(600, 400, 100, 900), C=(600, 400, 100, 900))
    assert [group.weak for group in report.slices[0].groups] == [True] * 3
    groups = said(report, "slices")
    assert "worse than the rest" not in groups
    assert "Misses are clearly more common for g “B” and g “C”." in groups
    assert "False alarms are clearly more common for g “A”." in groups


def test_a_group_that_trades_false_alarms_for_recall_is_not_called_worse():
    report = decisions_by_group(A=(800, 200, 50, 950), B=(900, 100, 200, 800))
    assert not re.search("clearly (worse|weaker)", said(report, "slices") + said(report, "findings"))
    assert "20 are flagged in g “B”, against 5 elsewhere. In return, it misses fewer there." in said(report)


def test_nor_is_a_group_in_which_the_model_makes_that_trade_against_the_champion():
    # Each run is the number of cases, the label, this model's answer and the champion's.
    same = [(800, 1, 1, 1), (200, 1, 0, 0), (50, 0, 1, 1), (950, 0, 0, 0)]
    trade = [(800, 1, 1, 1), (100, 1, 1, 0), (100, 1, 0, 0), (50, 0, 1, 1), (100, 0, 1, 0), (850, 0, 0, 0)]
    runs = [(*run, "A") for run in same] + [(*run, "B") for run in trade]
    settings = {"champion": {"predicted": "old"}, "slices": {"g": {"column": "g"}}}
    table = pd.DataFrame(runs, columns=["n", "y", "said", "old", "g"])
    report = reportgen.evaluate(table, settings, label="y", predicted="said", count="n")
    champion = said(report, "champion")
    assert "In these groups it is clearly worse" not in champion
    assert "worse than the current one for a group" not in said(report) + said(report, "findings")
    assert re.search(r"Miss rate, in g “B” 10.0% 20.0% .*? Better", champion)
    assert "against 5 with the current model. In return, it misses fewer there." in said(report, "findings")


def test_a_steep_slope_does_not_stand_under_a_title_that_finds_nothing():
    random = np.random.default_rng(0)
    group, logit = np.repeat(["A", "B"], 2000), random.normal(size=4000)
    label = random.random(4000) < 1 / (1 + np.exp(-logit * np.where(group == "B", 2.66, 1)))
    table = pd.DataFrame({"y": label, "p": 1 / (1 + np.exp(-logit)), "g": group})
    report = reportgen.evaluate(table, {"data": BINARY, "slices": {"g": {"column": "g"}}})
    text = said(report, "calibration")
    assert "No group's" not in text
    assert "The chances are clearly off in 1 of 2 groups" in text
    assert "g “B” too cautious" in text


def test_a_collapsed_model_is_not_better_for_flagging_less():
    settings = {"data": BINARY, "champion": {"score": "old"}, "thresholds": [0.5]}
    report = reportgen.evaluate(binary_table().eval("p = p / 10"), settings)
    assert "Better" not in said(report)
    assert re.search(r"Workload 0.0% [^A-Z]* Lower", said(report, "champion"))
    assert "Clearly better on 2 of" in said(report, "champion")
