"""Page 1, the mail and the terminal tell each problem once, and a report without criteria asks nothing."""

import pandas as pd
import pytest

import reportgen
from reportgen.commands.summary import say_summary
from reportgen.language import Language
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.tasks import wording
from reportgen.rendering.words.risks import risks
from tests.rendering.reading import with_settings, words_in
from tests.rendering.scenarios import BINARY, binary_table, decisions_by_group, report_of

pytestmark = pytest.mark.xdist_group("rendering")
EVERY_GROUP = {"metric": "recall", "slice": "g", "at_least": 0.5}
GOOD, BAD = (800, 200, 50, 950), (270, 730, 50, 950)


def page_one(report):
    return words_in(Renderer(report).document.first_page)


def risks_of(report):
    return risks(wording(report, Language()))


def test_a_weak_group_that_fails_an_advisory_gate_is_one_risk_with_one_figure(capsys):
    gates = {"all": {"metric": "recall", "at_least": 0.5}, "each": EVERY_GROUP | {"blocking": False}}
    report = decisions_by_group({"gates": gates, "explore": ["g"]}, Home=GOOD, Near=GOOD, Overseas=BAD)
    assert {"weak-group", "unequal-errors", "weak-segment"} <= {each.code for each in report.findings}
    found = risks_of(report)
    said = "Of 100 frauds, 73 are missed in g “Overseas”, against 20 elsewhere."
    said += " That fails an advisory criterion."
    assert (found.main.sentence, found.further, found.others) == (said, [], "")
    # The second is the row of the criterion.
    assert page_one(report).count("Overseas") == 2
    mail = mail_body(report).text
    assert (mail.count("Overseas"), said in mail) == (1, True)
    say_summary(report)
    assert said in " ".join(capsys.readouterr().err.split())


def test_a_group_that_fails_a_required_gate_and_loses_to_the_champion_is_one_risk():
    # Each run is the number of cases, the label, this model's answer, the champion's and the group.
    runs = [(800, 1, 1, 1, "A"), (200, 1, 0, 0, "A"), (1000, 0, 0, 0, "A"), (1000, 0, 0, 0, "B")]
    runs += [(270, 1, 1, 1, "B"), (530, 1, 0, 1, "B"), (200, 1, 0, 0, "B")]
    table = pd.DataFrame(runs, columns=["n", "y", "said", "old", "g"])
    settings = {
        "champion": {"predicted": "old"},
        "slices": {"g": {"column": "g"}},
        "gates": {"g": EVERY_GROUP},
    }
    report = reportgen.evaluate(table, settings, label="y", predicted="said", count="n")
    found = risks_of(report)
    assert found.main.title == "It misses too many positive cases"
    assert found.main.sentence.endswith("27.0% for “B”. It also loses ground against the current model.")
    assert (found.further, found.others) == ([], "")


def test_further_groups_with_the_same_error_are_named_and_take_no_place():
    found = risks_of(decisions_by_group(A=GOOD, B=GOOD, C=GOOD, D=BAD, E=(400, 600, 50, 950)))
    assert "g “D”" in found.main.sentence
    assert (found.further, found.others) == ([], "Also: Misses are clearly more common for g “E”.")


def test_accuracy_is_a_risk_only_where_it_is_gated():
    def page(metric):
        settings = {"data": BINARY, "thresholds": [0.05], "gates": {"g": {"metric": metric, "at_least": 0.1}}}
        report = reportgen.evaluate(binary_table(), settings)
        assert "accuracy-misleading" in {each.code for each in report.findings}
        return page_one(report)

    assert ["Accuracy says little" in page(metric) for metric in ("recall", "accuracy")] == [False, True]


def test_page_one_has_no_bands_and_no_command():
    settings = {
        "data": BINARY,
        "thresholds": {"block": 0.9, "check": 0.5},
        "bands": ["block", "check", "pass"],
    }
    page = page_one(reportgen.evaluate(binary_table(), settings | {"report": {"signers": ["Risk"]}}))
    assert ("band" in page, "reportgen" in page, "Reply to the sender" in page) == (False, False, True)


def test_a_report_with_no_criteria_is_an_evaluation_that_gives_the_next_step(capsys):
    report = report_of("plain")
    say_summary(report)
    terminal = " ".join(capsys.readouterr().err.split())
    for text in (page_one(report), mail_body(report).text, terminal):
        assert "No threshold was given, so 0.5 was assumed. Next step:" in text
        assert not any(word in text.lower() for word in ("approve", "sign", "waiver"))
    assert "An evaluation of" in page_one(report)
    assert "reportgen init" in terminal


def test_named_signers_are_still_asked_without_criteria():
    page = page_one(with_settings(report_of("plain"), signers=("Risk",)))
    assert "You are asked whether to approve" in page
    assert "To approve it without criteria is an exception" in page


@pytest.mark.parametrize(("thresholds", "is_said"), [({}, True), ({"thresholds": [0.5]}, False)])
def test_a_threshold_is_called_assumed_only_if_nobody_gave_it(thresholds, is_said):
    settings = {"data": BINARY, "gates": {"g": {"metric": "recall", "at_least": 0.1}}} | thresholds
    assert ("was assumed" in page_one(reportgen.evaluate(binary_table(500), settings))) == is_said
