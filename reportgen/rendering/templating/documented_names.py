"""The variables and functions that every template may rely on. docs/templates.md describes them."""

from collections.abc import Sequence

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.rendering.outline import summary
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.signoff import SignOff
from reportgen.stats.catalogue import AVERAGED_KEYS, METRICS


def documented_names(words: Wording, signoffs: Sequence[SignOff]) -> dict[str, object]:
    def label(key: str) -> str:
        return words.metric(_known(key))

    def figure(key: str, estimate: Estimate) -> str:
        return words.figure(_known(key), estimate.value)

    def interval(key: str, estimate: Estimate) -> str:
        return words.interval(_known(key), estimate)

    return {
        "report": words.report,
        "summary": summary(words),
        "signoffs": tuple(signoffs),
        "colours": words.colours,
        "label": label,
        "figure": figure,
        "interval": interval,
    }


def _known(key: str) -> str:
    if key not in METRICS and key not in AVERAGED_KEYS:
        raise ReportgenError(f"no metric {quoted(key)}. {suggestion(key, [*METRICS, *AVERAGED_KEYS])}")
    return key
