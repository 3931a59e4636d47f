"""The terms that this report uses: the catalogue's metrics, and a few of the document's own."""

from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of
from reportgen.stats.catalogue import METRICS, split_key


def glossary(words: Wording) -> list[tuple[str, str, str]]:
    """Term, meaning and formula."""
    report, say = words.report, words.say
    columns = [report.candidate.overall, *report.candidate.at.values()]
    used = {
        split_key(key)[0].key for figures in columns for key in figures if value_of(figures, key) is not None
    }
    used.update(words.task.glossary_metrics)
    interval = say("The range in which the true figure is likely to lie, as the test data is only a sample.")
    terms = [(say("95% interval"), interval, "")]
    if report.data.scale:
        score = say("The number that the model gives a case. Higher means more likely positive.")
        terms.append((say("Score"), score, ""))
    if report.gates:
        advisory = say("A criterion that is reported but does not count towards the verdict.")
        terms.append((say("Advisory"), advisory, ""))
    return terms + [
        (say(metric.label), say(metric.meaning), "N" if key == "rows" else metric.formula)
        for key, metric in METRICS.items()
        if key in used
    ]
