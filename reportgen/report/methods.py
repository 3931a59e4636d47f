"""The sentences that tell a validator how figures were computed, by the code that a Report stores."""

from types import MappingProxyType

from reportgen.earlier_releases.reports import RETIRED_METHODS, method_codes
from reportgen.report.model import Report
from reportgen.resources import translatable as _

METHODS = MappingProxyType(
    {
        "flagging": _(
            "A case is flagged when its score is at or above the threshold. Tied scores are never split."
        ),
        "flagging-low": _(
            "A case is flagged when its score is at or below the threshold. Tied scores are never split."
        ),
        "own-decisions": _(
            "No threshold was set, so a case is flagged when the model's own decision says so. Any "
            "thresholds on its score are shown for comparison, and never split tied scores."
        ),
        "published-intervals": _(
            "Intervals are two-sided at 95%. Rates and F-scores use Wilson's (1927) interval, other "
            "functions of the counts the square-and-add method (Newcombe 1998; Zou and Donner 2008), and "
            "losses and costs Fay and Feuer's (1997) gamma interval."
        ),
        "published-ranking": _(
            "Average precision is the step sum over every case, with the logit interval of Boyd, Eng and "
            "Page (2013). ROC AUC takes the outer ends of the logit DeLong (1988) and the Newcombe (2006) "
            "interval. Only the drawn curves are thinned."
        ),
        "smirnov": _("The KS statistic has Smirnov's (1939) band, which holds at every threshold at once."),
        "exact-calibration": _(
            "Calibration is judged in ten bins of equal count, by the exact binomial test with Holm's "
            "correction. Its slope and intercept are Cox's (1958), and observed over expected has Fay and "
            "Feuer's interval."
        ),
        "published-classes": _(
            "Unless the data names a predicted class, it is the one with the highest score. Each class is "
            "measured against the rest. Over all classes, shares use Wilson's interval and other figures the "
            "delta method (Takahashi and others 2022); they are undefined if any class is."
        ),
        "regression-intervals": _(
            "An error is the prediction less the actual value. Intervals are two-sided at 95%: Fay and "
            "Feuer's (1997) for the mean of the errors' sizes, squares or percentages, Hall's (1992) for "
            "bias, Fieller's (1954) for WAPE, Woodruff's (1952) for the median, Wilson's (1927) for shares, "
            "and the delta method on the logarithm of 1 − R²."
        ),
        "regression-paired": _(
            "Differences between the models are paired on the same cases: Student's interval for means, with "
            "the delta method for their functions, Tango's (1998) for shares, and Zou and Donner's (2008) "
            "for the median."
        ),
        "regression-weights": _(
            "Means, shares and quantiles are weighted. Intervals rest on the cases seen and on how uneven "
            "their weights are, not on the sum of the weights."
        ),
        "unseen-errors": _(
            "RMSE, R² and MAPE cannot pass if Hill's (1975) tail index shows that what they average has no "
            "variance. No test rules out an error too rare to have shown, yet large enough to move them."
        ),
        "last-value": _(
            "One series is compared with repeating its last value by Diebold and Mariano's (1995) test on "
            "the logarithm of the ratio of mean absolute errors, at 1% a side. It has Newey and West's "
            "(1987) variance, prewhitened, and Kiefer and Vogelsang's (2005) critical value."
        ),
        "published-labels": _(
            "Each label is measured as a yes-or-no question. Over all labels the case is the unit of "
            "evidence: pooled shares use Wilson's interval at Rao and Scott's (1992) effective size, and "
            "other figures the delta method. A macro average is undefined if any label's figure is."
        ),
        "abstaining": _(
            "A case is answered when its predicted class has at least the stated probability. The share "
            "answered and the accuracy of those answers use Wilson's interval."
        ),
        "column-means": _(
            "The mean of a column has Fay and Feuer's (1997) upper end on each side, or for yes and no "
            "Wilson's (1927) interval. Differences are paired. A missing value could be any in the metric's "
            "range (Manski 1989)."
        ),
        "grades": _(
            "Each grade is the mean of a column. An answer with no pass or fail counts as not passed, and "
            "the interval holds whatever its grade would have been."
        ),
        "checked-judge": _(
            "A judge's rate is corrected by a person's grades, by prediction-powered inference (Angelopoulos "
            "and others 2023), which for pass and fail is double sampling (Tenenbein 1970). Its interval is "
            "built from the counts' score intervals (Zou and Donner 2008). Whether the checks are spread "
            "evenly is judged by Rao and Scott's (1992) test."
        ),
        "bootstrap": _(
            "A Python function has a seeded bootstrap interval, paired between models and by cluster where "
            "there are any: the outer ends of the percentile and the BCa interval (Efron 1987; Hesterberg "
            "2015), widened by the largest jackknife step. It cannot be recomputed without the function."
        ),
        "widening": _(
            "An interval marked † is wider than the published one, because few cases decide the figure. It "
            "allows for failures too rare to have shown (the rule of three), for skew beyond Cochran's "
            "(1977) rule, for a variance from few cases (Bonett and Price 2012), and for a heavy tail."
        ),
        "passes": _(
            "A criterion fails if its whole interval misses the limit. It passes if the whole interval meets "
            "the limit and it rests on nothing guessed, leaked or left out. Otherwise it is inconclusive."
        ),
        "withheld-passes": _(
            "A criterion fails if its whole interval misses the limit. A serious finding withholds every "
            "pass, so the other criteria are inconclusive."
        ),
        "floors": _("A floor in a threshold rule must be met by the lower end of the interval."),
        "published-paired": _(
            "Differences between the models are paired on the same cases: Tango's (1998) interval for shares "
            "of the same cases, DeLong's (1988) for ROC AUC, and the delta method for the rest (Kosinski "
            "2013). Where the two models never differ, the rule of three gives the interval."
        ),
        "rao-scott": _(
            "Groups are judged on their errors given the truth. One is called weak if its errors are much "
            "higher than the rest's and Rao and Scott's (1992) test, or Fisher's for few cases, agrees after "
            "Holm's correction for all groups searched."
        ),
        "mover": _(
            "Gaps and ratios between groups are recovered from the groups' own intervals (Newcombe 1998; "
            "Donner and Zou 2012). A gap is small only if it is for every pair, and large only after "
            "Bonferroni's correction for all pairs."
        ),
        "group-losses": _(
            "A group loses to the current model if a paired test on its errors (for decisions, McNemar's) "
            "agrees after Holm's correction for all groups searched."
        ),
        "segments": _(
            "Weak segments are proposed on a random half of the cases by Kulldorff's (1997) scan statistic, "
            "and measured on the other half, with Bonferroni's correction for the number proposed."
        ),
        "effective-cases": _(
            "Counts and costs are sums of weights. Intervals rest on the effective number of cases (Korn and "
            "Graubard 1998), not on their weights. Groups are compared at no more than Kish's size."
        ),
        "cluster-sums": _(
            "Variances are summed over clusters (for ROC AUC, Obuchowski 1997), with the degrees of freedom "
            "of Bell and McCaffrey (2002)."
        ),
        "time-blocks": _(
            "Errors run in streaks, so ten blocks of time count as clusters (batch means; Schmeiser 1982)."
        ),
        "datasets": _(
            "Every data set is measured at the same thresholds. Differences between sets have Newcombe's "
            "(1998) interval for separate samples. The population stability index (PSI) uses the tenths of "
            "the set that is compared with, and has the outer ends of the noncentral chi-square and the "
            "delta interval."
        ),
        "best-of-many": _(
            "Each run is compared with the best on the same cases. It is told apart only if the paired "
            "interval excludes zero at Bonferroni's level for all those comparisons (Gupta 1965; Hsu 1984). "
            "A criterion passes only at Bonferroni's level for all runs."
        ),
        "rechecked": _(
            "Thresholds and criteria are those of the earlier report. Changes have Newcombe's (1998) "
            "interval for separate samples. A shift needs a population stability index (PSI) above 0.1, and "
            "above what chance gives by Yurdakul and Naranjo's (2020) chi-square. Whether outcomes are "
            "missing evenly is judged by Rao and Scott's (1992) test."
        ),
        "sampled-labels": _(
            "Each case with a known outcome is weighted by the inverse of the share that has one on its side "
            "of the threshold (Horvitz and Thompson 1952). This assumes that outcomes are missing at random "
            "within each side."
        ),
        "self-reported": _("The figures are copied from the MLflow run. None was computed or checked."),
        "projection": _(
            "The projection assumes that recall and the false alarm rate stay as they were observed."
        ),
    }
)
"""A method that changes gets a new code, and its old sentence moves to `earlier_releases/reports.py`."""


def methods_in(report: Report) -> dict[str, str]:
    """Return the report's method sentences by code. A code from a later release keeps its stored sentence."""
    known = METHODS | RETIRED_METHODS
    codes = method_codes(report.method_codes, report.methods, known)
    return {code: known.get(code, stored) for code, stored in zip(codes, report.methods, strict=False)}
