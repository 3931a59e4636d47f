"""Findings that arise from the figures."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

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
    _("Its scores rank the cases no better than drawing lots would."),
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
    title=_("The model is clearly worse than the current one for a group"),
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
    _("The model is clearly weaker for a group"),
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
