"""The appendix of a multilabel report: the figures over all labels, and the labels that are left."""

from reportgen.rendering.exhibits import Table
from reportgen.rendering.multilabel.labels import other_labels
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table
from reportgen.rendering.words.wording import Wording
from reportgen.stats.catalogue import ALL_LABELS_KEYS

_MOST_THRESHOLDS = 5
_AT_THRESHOLDS = ("recall_micro", "precision_micro", "f1_micro", "f1_macro", "hamming_loss", "exact_match")


def further(words: Wording) -> list[Table | None]:
    say = words.say
    whole = {key: found for key, found in words.figures.items() if key in ALL_LABELS_KEYS}
    note = say("Macro counts every label alike. Micro pools them, so common labels count for more.")
    return [
        averages_table(say("Averages over the labels"), note, words),
        measures_table(say("All labels together"), words, {say("This model"): whole}, baselines(words)),
        _at_thresholds(words),
        other_labels(words),
    ]


def _at_thresholds(words: Wording) -> Table | None:
    if len(at := words.report.candidate.at) < 2:
        return None
    names = sorted(at, key=lambda name: name != words.report.operating)[:_MOST_THRESHOLDS]
    columns = {words.threshold(name, 14): {key: at[name][key] for key in _AT_THRESHOLDS} for name in names}
    note = words.say("metrics.csv has the other thresholds.") if len(names) < len(at) else ""
    return measures_table(words.say("All labels together, at each threshold"), words, columns, {}, note)
