"""The terms that this report uses: the catalogue's metrics, and a few of the document's own."""

from reportgen.rendering.words.wording import Wording, value_of
from reportgen.stats.catalogue import METRICS, split_key


def glossary(words: Wording) -> list[tuple[str, str, str]]:
    """Term, meaning and formula."""
    report, say = words.report, words.say
    columns = [report.candidate.overall, *report.candidate.at.values()]
    used = {
        split_key(key)[0].key for figures in columns for key in figures if value_of(figures, key) is not None
    }
    if report.multiclass:
        used |= {"prevalence", "tp", "fp", "fn", "tn"}
    terms = [
        (
            say("95% interval"),
            say("The range in which the true figure is likely to lie, as the test data is only a sample."),
            "",
        )
    ]
    if report.data.scale:
        terms.append(
            (
                say("Score"),
                say("The number that the model gives a case. Higher means more likely positive."),
                "",
            )
        )
    if report.gates:
        terms.append(
            (say("Advisory"), say("A criterion that is reported but does not count towards the verdict."), "")
        )
    return terms + [
        (say(metric.label), say(metric.meaning), "N" if key == "rows" else metric.formula)
        for key, metric in METRICS.items()
        if key in used
    ]
