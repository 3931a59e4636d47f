"""The terms that this report uses: the catalogue's metrics, and a few of the document's own."""

from collections.abc import Collection
from typing import NamedTuple

from reportgen.rendering.sections.metric_tables import is_telling
from reportgen.rendering.words.wording import Wording
from reportgen.stats.catalogue import METRICS, split_key


class Entry(NamedTuple):
    key: str
    term: str
    meaning: str
    formula: str = ""


def glossary(words: Wording, metrics: Collection[str] | None) -> list[Entry]:
    report, say = words.report, words.say
    if metrics is None:
        columns = [report.candidate.overall, *report.candidate.at.values()]
        metrics = [key for figures in columns for key in figures if is_telling(key, words)]
        metrics += words.task.glossary_metrics
    used = {split_key(key)[0].key for key in metrics}
    interval = say("The range in which the true figure is likely to lie, as the test data is only a sample.")
    terms = [Entry("interval", say("95% interval"), interval)]
    if report.data.scale:
        score = say("The number that the model gives a case. Higher means more likely positive.")
        if words.flags_low_scores:
            score = say("The number that the model gives a case. Lower means more likely positive.")
        terms.append(Entry("score", say("Score"), score))
    if report.gates:
        advisory = say("A criterion that is reported but does not count towards the verdict.")
        terms.append(Entry("advisory", say("Advisory"), advisory))
    if report.comparison:
        terms.append(
            Entry(
                "champion", say("Current model"), say("The model in use, which settings call the champion.")
            )
        )
    terms += [
        Entry(key, say(metric.label), say(metric.meaning), metric.formula)
        for key, metric in METRICS.items()
        if key in used
    ]
    return sorted(terms, key=lambda entry: entry.term.casefold())
