"""The index that `sync` writes."""

import re
from datetime import date

from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.report.standing import Blocker, ModelStanding, ReportStanding, Standing
from tests.rendering.reading import text_of
from tests.rendering.scenarios import report_of


def index_of(name, reports, conditions=(), **options):
    """Return the index of versions that are given newest first. The first is live, and the rest unsigned."""
    versions, entries = [], {}
    for number, report in reports.items():
        about = {"blockers": [Blocker("unsigned" if report else "no_report", "")]}
        if report:
            is_live = not versions
            about = {"live": True, "aliases": ["champion"], "conditions": conditions} if is_live else about
            about["reports"] = [ReportStanding(report.id, report.verdict, date(2027, 1, 1), is_live)]
            signed = f"{number}/report-signed.pdf" if is_live else None
            entries[number] = IndexEntry(report, f"{number}/report.html", signed)
        versions.append(Standing(model=name, version=number, **about))
    model = ModelStanding(name, tuple(versions), live_alias="champion")
    return index_html(model, entries, date(2027, 5, 1), **options)


def test_the_index_lists_versions_newest_first_and_marks_other_data():
    reports = {"10": report_of("pass"), "9": report_of("fail"), "2": None, "1": report_of("one class")}
    html = index_of("<fraud>", reports, ["Weekly check"])
    assert re.search(
        r"1 May 2027 <fraud> Version 10 is live .* Version 10 champion Live and approved Criteria met Signed "
        r"report .* Condition: Weekly check Version 9 Not yet approved .* Figures by version .* "
        r"Version 10 Criteria met Live and approved Version 6 0.325 4,000 58.1% 53.3% to 62.7% .* "
        r"Version 9 Criteria not met .* Version 2 No report The output of reportgen sync says why. "
        r"Version 1 † different test data Inconclusive",
        text_of(html),
    )
    assert re.findall(r'<a href="([^"]*)"', html)[:3] == [
        "10/report-signed.pdf",
        "10/report.html",
        "9/report.html",
    ]
    assert "Version 10, prevalence 10.4% Version 9, prevalence 10.4%" in text_of(html)


def test_an_index_with_no_report_is_still_a_page():
    assert "No report" in text_of(index_of("fraud", {"1": None}))


def test_the_index_speaks_of_thresholds_only_if_a_version_has_one():
    assert "Threshold Cases" in text_of(index_of("fraud", {"1": report_of("pass")}))
    assert "threshold" not in text_of(index_of("prices", {"1": report_of("regression")})).casefold()
