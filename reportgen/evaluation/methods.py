"""The sentences that tell a validator how this report's figures were computed."""

from reportgen.predictions import Inputs
from reportgen.resources import translatable as _
from reportgen.settings.model import Rule


def methods_of(inputs: Inputs) -> tuple[str, ...]:
    settings, test = inputs.settings, inputs.test
    scored = test.candidate.score is not None
    has_floors = any(isinstance(ask, Rule) and ask.at_least for ask in settings.thresholds.values())
    applies = {
        _("A case is flagged when its score is at or above the threshold. Tied scores are never split."): (
            scored and not test.is_multiclass
        ),
        _(
            "Intervals are two-sided at 95%. Rates and F-scores use Wilson's interval, other functions of "
            "the "
            "counts Newcombe's square-and-add method, and losses and costs Fay and Feuer's gamma interval."
        ): True,
        _(
            "Average precision is the step sum over every case, with Wilson's interval at the effective "
            "sample "
            "size. ROC AUC takes the wider of the logit DeLong and the Newcombe interval. Only the drawn "
            "curves are thinned."
        ): scored,
        _(
            "Unless the data names a predicted class, it is the one with the highest score. Each class is "
            "measured against the rest. Figures over all classes use Wilson's interval at the effective "
            "sample size, and are undefined if any class is."
        ): test.is_multiclass,
        _(
            "A criterion passes if its whole interval meets the limit, fails if the whole interval misses "
            "it, "
            "and is otherwise inconclusive."
        ): bool(settings.gates),
        _("A floor in a threshold rule must be met by the lower end of the interval."): has_floors,
        _(
            "Differences from the champion are paired on the same cases: DeLong's method for ROC AUC, each "
            "case's influence for other score metrics, and score intervals for the counts."
        ): test.champion is not None,
        _(
            "A group is called weak if it is at least five points below the rest and Fisher's exact test "
            "agrees after Holm's correction for all groups searched."
        ): bool(test.slices),
        _("Counts and costs are sums of weights. Intervals rest on the cases seen, not on their weights."): (
            test.sample.weight is not None
        ),
        _("Intervals are widened for cases that share a cluster."): test.sample.cluster is not None,
        _("The projection assumes that recall and the false alarm rate stay as they were observed."): (
            settings.prevalence is not None
        ),
    }
    return tuple(sentence for sentence, is_used in applies.items() if is_used)
