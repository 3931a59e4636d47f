"""Findings that arise from the figures."""

from typing import Any

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _
from reportgen.stats.metrics.metric_kinds import Metric

ONE_CLASS = Kind(
    "one-class",
    "critical",
    _("The data holds one class only"),
    _("Every case has the same true label, so this data cannot show whether the model tells cases apart."),
)
SCORE_INVERTED = Kind(
    "score-inverted",
    "critical",
    _("The score points the wrong way"),
    _(
        "Positives tend to be ranked behind negatives (ROC AUC {auc:number}, where random is 0.5). "
        "The score may belong to the other class. It was not flipped."
    ),
)
NO_SKILL = Kind(
    "no-better-than-random",
    "critical",
    _("The model is no better than chance"),
    _("It tells the cases apart no better than drawing lots would, or too little better to be of use."),
).or_with(
    "too_few",
    severity="warning",
    title=_("The test cannot show that the model beats chance"),
    sentence=_("The evidence is too thin to tell it from drawing lots. The model may be good, or useless."),
)
FLAGS_NOTHING = Kind(
    "flags-nothing",
    "warning",
    _("The model flags nothing"),
    _("It flags no case at all, so it raises no false alarm and catches nothing."),
).or_with(
    "threshold",
    sentence=_(
        "At the threshold “{threshold}” it flags no case, so it raises no false alarm and catches nothing."
    ),
)
FLAGS_EVERYTHING = Kind(
    "flags-everything",
    "warning",
    _("The model flags nearly everything"),
    _("It flags {share:share} of cases, so a flag says almost nothing about a case."),
).or_with(
    "threshold",
    sentence=_(
        "At the threshold “{threshold}” it flags {share:share} of cases, so a flag says almost nothing."
    ),
)
RULE_UNMET = Kind(
    "threshold-rule-unmet",
    "critical",
    _("A threshold rule cannot be met"),
    _("No threshold meets the rule “{threshold}”, so there are no figures for it."),
)
NO_THRESHOLD = Kind(
    "no-threshold",
    "warning",
    _("No threshold is set"),
    _("The scores are not probabilities and no threshold was given, so no case is flagged or cleared."),
)
SUSPICIOUSLY_PERFECT = Kind(
    "suspiciously-perfect",
    "warning",
    _("The result is suspiciously good"),
    _(
        "The model separates the classes almost without error. Check that it was not trained on these "
        "cases and that no input gives the answer away."
    ),
)
TUNED_ON_TEST = Kind(
    "threshold-tuned-on-test",
    "warning",
    _("A threshold was tuned on the test data"),
    _(
        "The threshold “{threshold}” was chosen on the cases that it is judged on, so its results "
        "look better than they will be in use."
    ),
)
TUNING_RESEMBLES_TEST = Kind(
    "tuning-resembles-test",
    "warning",
    _("The tuning and test data seem to share cases"),
    _(
        "The same labels and scores appear in both far more often than chance would have it. Thresholds "
        "were chosen on them, so the results may look better than they will be in use."
    ),
)
WORSE_THAN_CHAMPION = Kind(
    "worse-than-champion",
    "warning",
    _("The model is clearly worse than the current one on a measure"),
    _("{metric:metric}: this model does worse than the current one, by more than luck can explain."),
).or_with(
    "group",
    title=_("In a group, one kind of error is clearly higher than with the current model"),
    sentence=_("{metric:metric}: for {slice} “{group}” this model does clearly worse than the current one."),
)
GATE_ON_TOTAL = Kind(
    "gate-on-total-cost",
    "warning",
    _("A criterion limits the total cost"),
    _(
        "The criterion “{gate}” would be easier to meet with fewer test cases or smaller weights. A limit on "
        "the cost per case would not."
    ),
)
WEAK_GROUP = Kind(
    "weak-group",
    "warning",
    _("One kind of error is clearly higher in a group"),
    _("{metric:metric} is {value:share} for {slice} “{group}”, against {rest:share} elsewhere."),
).or_with(
    "amounts",
    sentence=_("{metric:metric} is {value:number} for {slice} “{group}”, against {rest:number} elsewhere."),
)
FEW_POSITIVES = Kind(
    "few-positives",
    "warning",
    _("There are few positives"),
    _("The number of positives is only {positives:count}, so the figures that rest on them are uncertain."),
)
FEW_NEGATIVES = Kind(
    "few-negatives",
    "warning",
    _("There are few negatives"),
    _("The number of negatives is only {negatives:count}, so the figures that rest on them are uncertain."),
)
SMALL_CLASSES = Kind(
    "small-classes",
    "warning",
    _("Some classes have few cases"),
    _(
        "Classes with fewer than {minimum:count} cases: {small:count} of {classes:count}. Their figures, and "
        "averages over classes, are less certain than the intervals say."
    ),
)
FEW_CLUSTERS = Kind(
    "few-clusters",
    "warning",
    _("There are few independent clusters"),
    _("The number of independent clusters is only {clusters:count}, so even the intervals are uncertain."),
)
ACCURACY_MISLEADING = Kind(
    "accuracy-misleading",
    "warning",
    _("Accuracy says little here"),
    _(
        "Always giving the commonest answer would be {baseline:share} accurate, and the model, at "
        "{accuracy:share}, does no better. Judge it by what it catches and misses."
    ),
)
OVER_CAPACITY = Kind(
    "over-capacity",
    "warning",
    _("The workload exceeds capacity"),
    _("Only {capacity:share} of cases can be reviewed, and the model flags {excess:share} more than that."),
)
PROJECTION_MISSES_GATE = Kind(
    "projection-misses-gate",
    "warning",
    _("A criterion may not hold in use"),
    _(
        "{metric:metric} would be about {value:share} if {prevalence:share} of live cases are positive. "
        "The limit is {limit:share}."
    ),
)
COSTS_MORE_THAN_NOTHING = Kind(
    "no-saving",
    "warning",
    _("The model saves nothing"),
    _("At the operating threshold its errors cost at least as much as flagging nothing would."),
)
MISCALIBRATED = Kind(
    "miscalibrated",
    "warning",
    _("Scores should not be read as chances"),
    _("Where the model gave a chance of about {expected:share}, the true rate was {observed:share}."),
)
MISCALIBRATED_GROUP = Kind(
    "miscalibrated-group",
    "warning",
    _("The model misjudges how likely the outcome is for a group"),
    _("For {slice} “{group}” the true rate was {observed:share}, where the model expected {expected:share}."),
)
CHAMPION_NOT_COMPARABLE = Kind(
    "champion-threshold-missing",
    "warning",
    _("The current model has no matching threshold"),
    _(
        "The current model has no usable value for the threshold “{threshold}”, so the two are not compared "
        "there."
    ),
)
CHAMPION_THRESHOLD_ASSUMED = Kind(
    "champion-threshold-assumed",
    "warning",
    _("The current model's threshold was assumed"),
    _(
        "The current model was given the same number for the threshold “{threshold}”. That is right only if "
        "both models score on one scale."
    ),
).or_with(
    "cut",
    sentence=_(
        "This model is judged on its own decisions. The current model gives only scores, which were cut at "
        "{cut}. That may not be the threshold that it uses."
    ),
)
CHAMPION_TUNED_ON_TEST = Kind(
    "champion-tuned-on-test",
    "note",
    _("The current model's threshold was tuned on the test data"),
    _(
        "The tuning data has no scores of the current model, so its threshold “{threshold}” was solved on "
        "the test data. That favours the current model."
    ),
)
CERTAIN_AND_WRONG = Kind(
    "certain-and-wrong",
    "note",
    _("Log loss was capped"),
    _("The model gave the true class a probability of 0 at least once, so uncapped it is infinite."),
)
SCORES_ON_GRID = Kind(
    "scores-on-grid",
    "note",
    _("Scores were put on a grid"),
    _(
        "Counts at every threshold are exact. ROC AUC is off by at most {auc_error:bound} and average "
        "precision by at most {ap_error:bound}; their intervals are widened by as much."
    ),
).or_with(
    "brier_error",
    sentence=_(
        "Counts at every threshold are exact. ROC AUC is off by at most {auc_error:bound}, average precision "
        "by {ap_error:bound}, the Brier score by {brier_error:bound} and log loss by {log_loss_error:bound}; "
        "their intervals are widened by as much."
    ),
)


def error_values(metric: Metric, **values: float) -> dict[str, Any]:
    """Return a finding's values for an error of a group. An error that is no share gets its own sentence."""
    return {"metric": metric, **values} | ({} if metric.unit == "share" else {"amounts": 1})


UNEQUAL_ERRORS = Kind(
    "unequal-errors",
    "warning",
    _("Errors fall more heavily on one group"),
    _("{metric:metric} is {value:share} for {slice} “{group}”, against {rest:share} for “{other}”."),
).or_with(
    "amounts",
    sentence=_(
        "{metric:metric} is {value:number} for {slice} “{group}”, against {rest:number} for “{other}”."
    ),
)
SMALL_GROUP_STANDS_OUT = Kind(
    "small-group-stands-out",
    "warning",
    _("A very small group stands out"),
    _("A “{slice}” group of under ten cases differs clearly from others. Only metrics.csv has its figures."),
).or_with(
    "beside",
    title=_("A group stands out"),
    sentence=_(
        "The “{slice}” group “{beside}” differs clearly from others. Figures would reveal a group of under "
        "ten cases, so only metrics.csv has them."
    ),
)
WEAK_SEGMENT = Kind(
    "weak-segment",
    "warning",
    _("Errors gather in one kind of case"),
    _(
        "{metric:metric} is {value:share} where {segment} ({share:share} of cases), against {rest:share} "
        "elsewhere, measured on half of the test."
    ),
).or_with(
    "amounts",
    sentence=_(
        "{metric:metric} is {value:number} where {segment} ({share:share} of cases), against {rest:number} "
        "elsewhere, measured on half of the test."
    ),
)


LABELS_INVERTED = Kind(
    "label-score-inverted",
    "critical",
    _("A label's score points the wrong way"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, cases with the label tend to score "
        "lower than those without. The scores may be in the wrong order. They were not flipped."
    ),
)
LABELS_NEVER_FOUND = Kind(
    "labels-never-found",
    "warning",
    _("Some labels are never caught"),
    _("For {count:count} of {labels:count} labels, such as “{example}”, the model misses every case."),
)
LABELS_UNTESTED = Kind(
    "labels-untested",
    "warning",
    _("Some labels were not tested"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, the test data has no case, so it "
        "cannot show whether the model would catch one."
    ),
)
LABELS_RARE = Kind(
    "rare-labels",
    "warning",
    _("Some labels have few cases"),
    _(
        "For {count:count} of {labels:count} labels, such as “{example}”, there are under 30 cases. Their "
        "figures, and averages over labels, are uncertain."
    ),
)


CONSTANT_LABEL = Kind(
    "constant-label",
    "critical",
    _("The actual value never varies"),
    _("Every case has the same actual value, so this data cannot show whether the model tells cases apart."),
)
NO_BETTER_THAN_GUESS = Kind(
    "no-better-than-constant",
    "critical",
    _("The model is no better than a fixed guess"),
    _("Giving every case the same middling value would be about as accurate, or more so."),
).or_with(
    "too_few",
    severity="warning",
    title=_("The test cannot show that the model beats a fixed guess"),
    sentence=_(
        "The evidence is too thin to tell it from giving every case the same middling value. The model may "
        "be good, or useless."
    ),
)
BASELINE_AS_GOOD = Kind(
    "baseline-as-good",
    "warning",
    _("A fixed guess does as well on a measure"),
    _("{metric:metric}: giving every case the same middling value would do at least as well."),
)
SUSPICIOUSLY_EXACT = Kind(
    "suspiciously-exact",
    "warning",
    _("The result is suspiciously good"),
    _(
        "The predictions match the actual values almost exactly. Check that the model was not trained on "
        "these cases and that no input gives the answer away."
    ),
)
RANGES_TOO_NARROW = Kind(
    "intervals-too-narrow",
    "warning",
    _("The predicted ranges promise too much"),
    _("They should hold the actual value in {level:share} of cases, and did in {coverage:share}."),
)
FEW_REGRESSION_CASES = Kind(
    "few-cases",
    "warning",
    _("There are few cases"),
    _("The number of cases is only {cases:count}, so every figure is uncertain."),
)
HEAVY_TAIL = Kind(
    "heavy-tailed-errors",
    "note",
    _("A few errors are far larger than the rest"),
    _(
        "Root mean squared error and R² hang on those few, so they are less certain than their intervals "
        "say. Judge the model by its mean or median error, or by the share within tolerance."
    ),
)
ERRORS_ON_GRID = Kind(
    "errors-on-grid",
    "note",
    _("The errors were summed on the cluster"),
    _(
        "Averages, shares and the largest error are exact, and the median error is off by at most "
        "{median_error:bound}. Intervals, charts and fixed guesses are estimated from {drawn:count} rows."
    ),
)
