import pandas as pd
import pytest

import reportgen
from reportgen.language import Language
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.tasks import wording
from reportgen.rendering.words.summary import summary_of
from tests.rendering.reading import decided, text_of
from tests.rendering.scenarios import report_of, signoff

pytestmark = pytest.mark.xdist_group("rendering")


def outcome_of(tp, fp, fn, tn, **per):
    table = pd.DataFrame({"y": [1, 0, 1, 0], "said": [1, 1, 0, 0], "n": [tp, fp, fn, tn]})
    report = reportgen.evaluate(table, {"report": {"per": per}}, label="y", predicted="said", count="n")
    return summary_of(wording(report, Language())).outcome


def test_the_outcome_is_in_the_business_words():
    assert outcome_of(600, 400, 400, 48_600, cases="transactions", positive="frauds") == (
        "Of every 10,000 transactions, the model flags 200. "
        "It catches 120 of the 200 frauds, misses 80 and raises 80 false alarms."
    )


def test_small_data_is_counted_as_it_is():
    assert outcome_of(50, 1, 3, 89) == (
        "Of the 143 cases tested, the model flags 51. "
        "It catches 50 of the 53 positive cases, misses 3 and raises 1 false alarm."
    )


def test_a_rare_miss_does_not_vanish_at_a_small_base():
    assert "misses 0.01 " in outcome_of(99, 100, 1, 9_800, count=100)


@pytest.mark.parametrize(
    ("scenario", "verdict", "said"),
    [
        ("pass", "Criteria met", "meets both required criteria"),
        ("fail", "Criteria not met", "Share of frauds caught must be at least 90%; the result is 58.1%."),
        ("inconclusive", "Inconclusive", "too close to call"),
        ("one class", "Inconclusive", "cannot be measured, because there are no positives"),
        ("unmet", "Inconclusive", "No threshold meets the rule “strict”"),
        ("raw", "Not assessed", "No threshold is set"),
        ("4 classes", "Criteria met", "puts 63 in the wrong class and 737 in the right one"),
    ],
)
def test_the_verdict_comes_with_its_reason(scenario, verdict, said):
    found = summary_of(wording(report_of(scenario), Language()))
    assert found.verdict == verdict
    assert said in f"{found.reason} {found.outcome}"


@pytest.mark.parametrize("language", ["en", "zh"])
def test_both_parts_of_the_mail_say_what_page_one_says(language):
    report = report_of("fail")
    mail, expected = mail_body(report, language=language), summary_of(wording(report, Language(language)))
    assert mail.subject.startswith(expected.verdict)
    for body in (mail.text, text_of(mail.html)):
        assert expected.reason in body
        assert expected.outcome in body
        assert report.id in body


def test_the_mail_asks_for_a_decision_only_while_one_is_missing():
    report = report_of("pass")
    partly = mail_body(report, decisions=decided(report, signoff("Owner"))).text
    assert "Owner: Approved (Owner signer)\nRisk: Yet to sign\nPlease reply" in partly
    assert (
        "Please reply"
        not in mail_body(report, decisions=decided(report, signoff("Owner"), signoff("Risk"))).text
    )


def test_names_stay_text_in_the_mail():
    report = report_of("hostile")
    model = report.settings.model.model_copy(update={"name": "a\r\nBcc: b <i>"})
    mail = mail_body(
        report.model_copy(update={"settings": report.settings.model_copy(update={"model": model})})
    )
    assert mail.subject.isprintable()
    assert "<i>" in mail.text
    assert "<i>" not in mail.html
    assert "<script" not in mail.html
