"""What a document says of several labels a case, and of a model that abstains."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.rendering.renderer import Renderer
from reportgen.report.judgements import labels_against_champion
from tests.rendering.reading import html_of, text_of
from tests.rendering.scenarios import HOSTILE_NAMES, multilabel

pytestmark = pytest.mark.xdist_group("rendering")


def html(table, settings):
    return Renderer(reportgen.evaluate(table, settings)).html()


def test_page_one_counts_labels_and_names_the_weakest():
    rows = [(["a"], ["a"])] * 50 + [(["a", "b"], ["a"])] * 30 + [(["b"], ["b"])] * 10
    rows += [([], ["b"])] * 4 + [([], [])] * 6
    text = text_of(html(pd.DataFrame(rows, columns=["y", "pred"]), {}), "decision")
    for expected in (
        "Of the 100 cases tested, the model gets every label right for 66",
        "120 true labels",
        "Labels caught 90",
        "False alarms 4",
        "Labels missed 30",
        "The weakest label is “b”: the model catches 25% of its cases, and is right 71%",
    ):
        assert expected in text


def test_200_labels_are_each_shown_once_and_luck_is_not_called_a_loss():
    names = [f"tag{n:03}" for n in range(200)]
    report = reportgen.evaluate(*multilabel(names, 2000, champion={"score": "old"}, slices={}))
    page = Renderer(report).html()
    body = re.findall(r"(tag\d+) 0\.5 ", text_of(page, "errors"))
    rest = re.findall(r"(tag\d+) [a-z ]*0\.5 ", text_of(page, "further"))
    assert (len(body), sorted(body + rest), rest[-1]) == (15, names, "tag199")
    merits = [report.candidate.classes[name].at["0.5"]["f1"].value for name in body]
    assert merits == sorted(merits)
    assert len(page.encode()) < 1_000_000
    # The two models are equally good.
    assert "worse" in {each.contrast.reading for each in labels_against_champion(report, "f1")}
    assert "clearly worse for 0" in text_of(page, "champion")


def test_a_label_that_is_truly_worse_leads_the_comparison():
    table, settings = multilabel([*"abcdef"], 2000, champion={"score": "old"})
    table["p"] = [row * [1, 0.55, 1, 1, 1, 1] for row in table.p]
    first = labels_against_champion(reportgen.evaluate(table, settings), "f1")[0]
    assert (first.label, first.reading) == ("b", "worse")


@pytest.mark.parametrize(
    "changes",
    [
        {"output": {"predicted": "said"}, "champion": {"score": "old", "thresholds": {"t": {"*": 0.5}}}},
        {"output": {"score": "p", "predicted": "said"}, "champion": {"predicted": "said"}},
        {"output": {"score": "p", "predicted": "said"}, "champion": {"score": "old"}},
        {"output": {"score": "raw"}, "champion": {"score": "old"}},
        {"output": {"score": "p", "weight": "weight"}, "report": {"language": "zh"}},
        {"thresholds": {"never": {"best": "recall", "at_least": {"precision": 0.999}}}},
        {"rows": 1, "output": {"score": "p"}},
    ],
    ids=str,
)
def test_every_kind_of_output_gives_a_whole_document(changes):
    text = text_of(html(*multilabel(**changes)))
    assert HOSTILE_NAMES[1] in text
    assert not re.search(r"\b(None|nan|NaN|inf)\b", text)


@pytest.mark.parametrize(
    ("level", "says"),
    [
        (0.8, ["Right answers 70", "Wrong answers 10", "Left to a person 20", "87.5% are right, against 70"]),
        (0.95, ["Right answers 0", "Left to a person 100", "never sure enough"]),
    ],
)
def test_page_one_splits_the_cases_of_a_model_that_abstains(level, says):
    scores = np.repeat([[0.9, 0.05, 0.05], [0.1, 0.8, 0.1], [0.3, 0.3, 0.4]], [70, 10, 20], axis=0)
    settings = {"data": {"classes": [*"abc"]}, "abstain_below": level}
    text = text_of(html({"y": ["a"] * 100, "scores": scores}, settings), "decision")
    assert [each for each in says if each not in text] == []


def test_abstaining_comes_before_the_errors_that_count_every_case():
    assert re.findall(r'<h2 id="(\w+)"', html_of("abstaining"))[1] == "abstaining"
    assert "90% sure (in use)" in text_of(html_of("abstaining"), "abstaining")
