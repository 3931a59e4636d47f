"""The sentences that tell a validator how figures were computed, by the code that a Report stores."""

from types import MappingProxyType

from reportgen.report.model import Report
from reportgen.resources import translatable as _

METHODS = MappingProxyType(
    {
        "flagging": _(
            "A case is flagged when its score is at or above the threshold. Tied scores are never split."
        ),
        "intervals": _(
            "Intervals are two-sided at 95%. Rates and F-scores use Wilson's interval, other functions of "
            "the counts Newcombe's square-and-add method, and losses and costs Fay and Feuer's gamma "
            "interval."
        ),
        "ranking": _(
            "Average precision is the step sum over every case, with Wilson's interval at the effective "
            "sample size. ROC AUC takes the wider of the logit DeLong and the Newcombe interval. Only the "
            "drawn curves are thinned."
        ),
        "classes": _(
            "Unless the data names a predicted class, it is the one with the highest score. Each class is "
            "measured against the rest. Figures over all classes use Wilson's interval at the effective "
            "sample size, and are undefined if any class is."
        ),
        "gates": _(
            "A criterion passes if its whole interval meets the limit, fails if the whole interval misses "
            "it, and is otherwise inconclusive."
        ),
        "floors": _("A floor in a threshold rule must be met by the lower end of the interval."),
        "paired": _(
            "Differences from the champion are paired on the same cases: DeLong's method for ROC AUC, each "
            "case's influence for other score metrics, and score intervals for the counts."
        ),
        "weak-groups": _(
            "A group is called weak if it is at least five points below the rest and Fisher's exact test "
            "agrees after Holm's correction for all groups searched."
        ),
        "weights": _(
            "Counts and costs are sums of weights. Intervals rest on the cases seen, not on their weights."
        ),
        "clusters": _("Intervals are widened for cases that share a cluster."),
        "projection": _(
            "The projection assumes that recall and the false alarm rate stay as they were observed."
        ),
    }
)
"""A changed method gets a new code. The old one stays, as stored reports are worded from it."""


def methods_in(report: Report) -> dict[str, str]:
    """Sentences by code. Format 1 stored sentences alone, and a later release may store other codes."""
    by_sentence = {sentence: code for code, sentence in METHODS.items()}
    codes = report.method_codes or [by_sentence.get(sentence, sentence) for sentence in report.methods]
    return {code: METHODS.get(code, stored) for code, stored in zip(codes, report.methods, strict=False)}
