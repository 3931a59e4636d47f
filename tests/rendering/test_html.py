import re
from collections import Counter
from html import unescape

import pytest
from ruamel.yaml import YAML

import reportgen
from reportgen.disclosure.excerpt import excerpt_of
from reportgen.rendering.renderer import Renderer
from reportgen.report.model import Report
from reportgen.stats.metrics.registry import SHIPPED
from tests.rendering.reading import decided, html_of, text_of
from tests.rendering.scenarios import HOSTILE_NAMES, SCENARIOS, multiclass_table, report_of, signoff

pytestmark = pytest.mark.xdist_group("rendering")


def sections_of(scenario):
    return re.findall(r'<h2 id="(\w+)"', html_of(scenario))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_state_gives_one_small_file_that_stands_alone(scenario):
    html = html_of(scenario)
    assert len(html.encode()) < 1_000_000
    assert not re.findall(r'(?:src=|href=|url\()"?(?!"|data:|#)', html)
    assert html.count("<script") == 1
    assert not re.search(r"\b(None|nan|NaN|inf)\b", text_of(html))
    assert max(Counter(re.findall(r' id="([^"]+)"', html)).values()) == 1


def test_a_section_with_nothing_to_say_is_left_out():
    appendix = ["further", "audit", "glossary"]
    body = ["findings", "errors", "thresholds", "champion", "slices", "calibration"]
    assert sections_of("pass") == [*body, "criteria", *appendix]
    assert sections_of("plain") == ["findings", "errors", "thresholds", "calibration", *appendix]
    assert sections_of("labels") == ["findings", "errors", "champion", "slices", *appendix]
    assert sections_of("1000 classes") == ["findings", "errors", *appendix]


def test_a_stored_report_renders_the_same():
    stored = Report.model_validate_json(report_of("plain").model_dump_json())
    assert Renderer(stored).html() == html_of("plain")


def test_hostile_names_show_as_text():
    text = text_of(html_of("hostile"), "slices")
    for name in (*HOSTILE_NAMES[:5], "bell\\x07", "W" * 20):
        assert name in text
    assert "\x07" not in html_of("hostile")


def test_capacity_is_marked_unused_or_exceeded():
    text = text_of(html_of("pass"), "thresholds")
    assert re.search(r"wide 0.1 947 .* exceeded by 547 review .* fully used block .* unused 357 spare", text)
    assert "Flagging nothing 0 0 0 415" in text


def test_the_confusion_matrix_has_the_stored_counts_and_totals():
    at = report_of("plain").candidate.at["0.5"]
    tp, fp, fn, tn = (int(at[key].value) for key in ("tp", "fp", "fn", "tn"))
    assert (
        f"Positive {tp} caught {fn} missed {tp + fn} "
        f"Negative {fp} false alarms {tn:,} rightly cleared {fp + tn:,} Total {tp + fp} {fn + tn:,} 4,000"
    ) in text_of(html_of("plain"), "errors")


def test_an_unmet_rule_and_an_inconclusive_gate_say_so():
    assert "strict cannot be met" in text_of(html_of("unmet"), "thresholds")
    more = report_of("inconclusive").gates[0].more_cases
    for section in ("decision", "criteria"):
        assert f"About {more:,} more test cases would decide it" in text_of(html_of("inconclusive"), section)


def test_of_many_groups_the_worst_are_shown_and_small_ones_marked():
    text = text_of(html_of("hostile"), "slices")
    assert "the worst 12 of 259 groups" in text
    assert "pooled as “42 very small groups”" in text
    assert f"{excerpt_of(report_of('hostile')).slices[1].worst} (too few to judge)" in text


def test_a_thousand_classes_are_pooled_without_losing_a_case():
    text = text_of(html_of("1000 classes"), "errors")
    totals = re.search(r"Total ([\d, ]+) 20,000 The diagonal", text)[1]
    assert sum(int(total.replace(",", "")) for total in totals.split()) == 20_000
    assert "11 most confused of 1,000 classes" in text


def test_text_in_another_language_stays_out_of_the_document():
    report = reportgen.evaluate(
        {"y": [0, 1], "score": [0.2, 0.7]}, {"report": {"texts": {"zh": {"title": "审批"}}}}
    )
    assert ["审批" in Renderer(report, language=code).html() for code in ("en", "zh")] == [False, True]


def test_the_glossary_explains_every_metric_but_an_f_beta_that_repeats_f1():
    text = text_of(html_of("pass"), "glossary")
    stored = report_of("pass").candidate.figures("review")
    assert [key for key in stored if SHIPPED[key].meaning not in text] == ["f_beta"]
    assert "type II error" in text


def test_the_audit_sections_settings_reproduce_the_report():
    report, html = report_of("pass"), html_of("pass")
    settings = YAML(typ="safe").load(unescape(re.search(r"<pre>(.*?)</pre>", html, re.S)[1]))
    assert reportgen.evaluate(SCENARIOS["pass"]()[0], settings).id == report.id
    assert repr(report.thresholds[0].value) in text_of(html, "further")


def test_the_signature_block_shows_decisions_waivers_and_who_is_missing():
    assert text_of(html_of("4 classes"), "decision").count("Approve Reject") == 1
    report = report_of("one class")
    settings = report.settings.report.model_copy(update={"signers": ("Owner", "Risk", "Audit")})
    report = report.model_copy(update={"settings": report.settings.model_copy(update={"report": settings})})
    signoffs = [
        signoff("Owner", "reject", "Too soon"),
        signoff("Owner", note="<b>For a month</b>", waiver=True),
        signoff("Risk", "reject"),
    ]
    html = Renderer(report, decisions=decided(report, *signoffs)).html()
    page_one = text_of(html, "decision")
    assert (
        "Owner signer Approved with a waiver Recorded 2026-03-04 09:30 UTC “<b>For a month</b>”" in page_one
    )
    assert "Risk signer Rejected" in page_one
    assert "Audit Yet to sign" in page_one
    assert "Too soon" not in page_one
    assert "Too soon" in text_of(html, "audit")


@pytest.mark.parametrize(("classes", "shown"), [(100, 100), (300, 60)])
def test_many_column_names_do_not_crowd_the_gates_out_of_the_settings(classes, shown):
    names = [f"a kind of thing with the number {n}" for n in range(classes)]
    data = {"label": "y", "score": {name: f"p{n}" for n, name in enumerate(names)}}
    settings = {"data": data, "gates": {"enough": {"metric": "accuracy", "at_least": 0.1}}}
    html = Renderer(reportgen.evaluate(multiclass_table(names, classes), settings)).html()
    printed = YAML(typ="safe").load(unescape(re.search(r"<pre>(.*?)</pre>", html, re.S)[1]))
    assert (len(printed["data"]["score"]), printed["gates"]) == (shown, settings["gates"])
    assert ("The settings are cut short" in html) == (shown < classes)


def test_a_short_model_name_is_not_found_inside_a_word_of_the_request():
    report = report_of("one class")
    model = report.settings.model.model_copy(update={"name": "p", "version": None})
    named = report.model_copy(update={"settings": report.settings.model_copy(update={"model": model})})
    assert "approve <br><b>p</b>" in Renderer(named).html()
