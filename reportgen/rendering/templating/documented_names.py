"""The variables and functions that every template may rely on. docs/templates.md describes them."""

from collections.abc import Sequence

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.rendering.outline import summary
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.model import Report
from reportgen.report.signoff import SignOff


def documented_names(words: Wording, signoffs: Sequence[SignOff]) -> dict[str, object]:
    def label(key: str) -> str:
        return words.metric(_known(key, words.report))

    def figure(key: str, estimate: Estimate) -> str:
        return words.figure(_known(key, words.report), estimate.value)

    def interval(key: str, estimate: Estimate) -> str:
        return words.interval(_known(key, words.report), estimate)

    return {
        "report": words.report,
        "summary": summary(words),
        "signoffs": tuple(signoffs),
        "colours": words.colours,
        "label": label,
        "figure": figure,
        "interval": interval,
    }


def _known(key: str, report: Report) -> str:
    if key not in report.metrics:
        raise ReportgenError(f"no metric {quoted(key)}. {suggestion(key, report.metrics.all_keys)}")
    return key
