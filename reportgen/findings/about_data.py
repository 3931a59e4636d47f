"""Findings that arise while the data is read."""

from reportgen.findings.kind import Kind
from reportgen.resources import translatable as _

TRAINING_ROWS = Kind(
    "training-rows",
    "critical",
    _("The model may have been trained on these cases"),
    _(
        "The only table found, “{table}”, is named as training data. A model does better on the cases that "
        "it learned from than it will in use."
    ),
).or_with(
    "column",
    sentence=_(
        "“{column}” marks {rows:count} of {total:count} rows as training data. A model does better on the "
        "cases that it learned from than it will in use."
    ),
)
ROWS_DROPPED = Kind(
    "rows-dropped",
    "warning",
    _("Some rows were left out"),
    _("{dropped:count} of {total:count} rows lacked a needed value and count in no figure."),
)
TUNING_OVERLAP = Kind(
    "tuning-overlaps-test",
    "warning",
    _("The tuning and test data share cases"),
    _(
        "Test cases that are also in the tuning data: {shared:count} of {total:count}. Thresholds were "
        "chosen on them, so the results look better than they will be in use."
    ),
)
REPEATED_IDS = Kind(
    "repeated-ids",
    "warning",
    _("Some cases appear more than once"),
    _(
        "Rows that repeat the id of another: {repeated:count} of {total:count}. Each was counted as "
        "separate evidence, so the results may be less certain than they look."
    ),
).or_with(
    "column",
    sentence=_(
        "Going by “{column}”, {repeated:count} of {total:count} rows repeat a case. Each was counted as "
        "separate evidence, so the results may be less certain than they look."
    ),
)
WEIGHTS_UNUSED = Kind(
    "weights-unused",
    "warning",
    _("The sampling weights were not used"),
    _(
        "“{column}” seems to hold weights, but the settings do not name it. If cases were sampled at "
        "different rates, the figures describe the sample and not the population."
    ),
)
CONFIDENCE_SUSPECTED = Kind(
    "confidence-suspected",
    "warning",
    _("The score may not mean what this report assumes"),
    _(
        "No score in “{column}” is under 0.5. It may say how sure the model is of its own answer, not how "
        "likely a case is to be positive. If so, the figures in this report are wrong."
    ),
)
NOT_SUMMING_TO_ONE = Kind(
    "scores-do-not-sum-to-one",
    "warning",
    _("The scores of the classes do not add up to 100%"),
    _("They were used to rank cases and not read as chances. The score of a class may be missing."),
)
UNKNOWN_CLASS_PREDICTED = Kind(
    "unknown-class-predicted",
    "warning",
    _("The model gives an answer that is never right"),
    _("“{column}” holds answers, such as “{value}”, that are no case's true label. They count as errors."),
)
CLASSES_MERGED = Kind(
    "classes-merged",
    "warning",
    _("Labels that are spelled alike were read as one class"),
    _(
        "In “{column}”, labels that differ only in spelling, as “A” and “a” do, were counted together. If "
        "they are different classes, the figures in this report are wrong."
    ),
)
LABELS_UNUSED = Kind(
    "labels-unused",
    "note",
    _("Some labelled cases have no prediction"),
    _("Labelled cases that the test data does not hold: {unused:count}. They count in no figure."),
)
TUNING_ROWS_DROPPED = Kind(
    "tuning-rows-dropped",
    "note",
    _("Some tuning rows were left out"),
    _("{dropped:count} of {total:count} tuning rows lacked a needed value and helped to set no threshold."),
)
ZERO_WEIGHT_ROWS = Kind(
    "zero-weight-rows",
    "note",
    _("Some rows count for nothing"),
    _("Rows left out because their count or weight is zero: {rows:count}."),
)
LABELS_IGNORED = Kind(
    "labels-ignored",
    "note",
    _("Some labels mark rows to leave out"),
    _("Rows left out because the settings ignore their label: {rows:count}."),
)
ROWS_CHOSEN = Kind(
    "rows-chosen",
    "note",
    _("The settings choose some of the rows"),
    _("Only rows with “{values}” in “{column}” were judged. Rows left out for that: {rows:count}."),
)
COUNTS_UNUSED = Kind(
    "counts-unused",
    "note",
    _("A column may say how much each row counts"),
    _("The settings do not name “{column}” as a count or weight, so every row counts once."),
)
LABEL_INFERRED = Kind(
    "label-inferred",
    "note",
    _("The true label was found by its name"),
    _("The true label was read from “{column}”."),
)
OUTPUT_INFERRED = Kind(
    "output-inferred",
    "note",
    _("The model's output was found by its name"),
    _("The model's output was read from “{column}”."),
)
DECISIONS_INFERRED = Kind(
    "decisions-inferred",
    "note",
    _("The model's decisions were found by their name"),
    _("The decisions in “{column}” were judged, and not those that the scores alone would give."),
)
OUTPUTS_UNUSED = Kind(
    "outputs-unused",
    "note",
    _("Some columns may hold more of the model's output"),
    _("The settings do not name “{column}”, so no figure rests on that."),
)
TASK_INFERRED = Kind(
    "task-inferred",
    "note",
    _("The kind of model was not named"),
    _("It was told from the labels in “{column}”."),
)
CLASS_ORDER_ASSUMED = Kind(
    "class-order-assumed",
    "note",
    _("The order of the classes was assumed"),
    _("The scores in “{column}” were taken to be those of the classes {order}, in that order."),
)
ONE_SCORE_UNUSED = Kind(
    "score-unused",
    "note",
    _("The score was not used"),
    _("“{column}” is one score a case, which cannot rank several classes. The predicted label was judged."),
)
SCORES_CLIPPED = Kind(
    "scores-clipped",
    "note",
    _("Some probabilities were rounded past 0 or 1"),
    _("In “{column}”, scores that lie at most 0.0001 outside that range were read as 0 or 1."),
)
CHAMPION_INFERRED = Kind(
    "champion-inferred",
    "note",
    _("The champion's column was not named"),
    _("The champion's output was read from “{column}” in its own table."),
)
SELF_REPORTED = Kind(
    "self-reported",
    "critical",
    _("No one has checked these figures"),
    _("Nothing shows which data they come from, how sure they are, or which groups the model fails."),
)
DATASET_FOLLOWED = Kind(
    "dataset-followed",
    "note",
    _("The test data is kept outside MLflow"),
    _("The run names the dataset “{name}”. It was read as it is today, which may not be as it was logged."),
)
PREDICTIONS_ASSUMED = Kind(
    "predictions-assumed",
    "note",
    _("The training run logged several models"),
    _("Nothing in the run says which of them made the predictions. They were taken to be those of {model}."),
)
ID_INFERRED = Kind(
    "id-inferred",
    "note",
    _("The id was found by its name"),
    _("The tables were matched on “{column}”."),
)
THRESHOLD_FROM_FILE = Kind(
    "threshold-from-file",
    "note",
    _("The threshold came with the predictions"),
    _("No threshold was set, so the one that the file states was used: {threshold}."),
)
CONFIDENCE_CONVERTED = Kind(
    "confidence-converted",
    "note",
    _("The score was converted"),
    _(
        "“{column}” says how sure the model is of its own answer. It was turned into the chance that a case "
        "is positive."
    ),
)
SCORES_SUBTRACTED = Kind(
    "scores-subtracted",
    "note",
    _("Two scores were made into one"),
    _("The score is the positive class's score less the other class's. Thresholds apply to that difference."),
)
PERCENTAGES = Kind(
    "percentages-read",
    "note",
    _("Scores were written as percentages"),
    _("In “{column}”, a score such as 90% was read as 0.9."),
)
WORD_KEPT = Kind(
    "word-kept-as-value",
    "note",
    _("A word that can mean “missing” was kept"),
    _("In “{column}”, “{value}” was read as a value like any other, not as a gap in the data."),
)
SPELLINGS_MERGED = Kind(
    "spellings-merged",
    "note",
    _("Different spellings were read as one"),
    _("In “{column}”, values that differ only in spelling, as “Yes” and “yes” do, were counted together."),
)
