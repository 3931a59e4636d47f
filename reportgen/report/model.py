"""The Report: everything a document shows, and nothing else. It is saved as `report.json`."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from reportgen.report.figures import Estimate, Figures, Part, Results
from reportgen.report.forecast import Forecast
from reportgen.report.gates import Gate, Verdict
from reportgen.report.grades import Grade
from reportgen.report.model_account import ModelAccount
from reportgen.report.own_metrics import OwnMetric, registry_with
from reportgen.report.own_sections import OwnSection
from reportgen.report.recheck import Profile, Recheck, Shift
from reportgen.report.run_ranking import Ranking
from reportgen.settings.criteria import Rule
from reportgen.settings.data_sections import Scale
from reportgen.settings.keys import StoredSettings
from reportgen.settings.model import TaskName
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import Registry

SCHEMA_VERSION = 1
FEWEST_CASES = 10
"""A document shows no figure of a group or data set that has fewer cases than this."""

ReportKind = Literal["signoff", "comparison", "recheck"]
OriginRole = Literal["model", "test", "labels", "tuning", "champion"]
Severity = Literal["critical", "warning", "note"]


class Curve(Part):
    """Exact weighted counts at a few hundred thresholds, strictest first. Every curve is drawn from these."""

    positives: float
    negatives: float
    threshold: tuple[float, ...]
    tp: tuple[float, ...]
    fp: tuple[float, ...]
    cost: tuple[float, ...] | None = None


class Threshold(Part):
    name: str
    value: float | None
    """The value is null if the rule cannot be met, or if each class or label has its own."""
    rule: Rule | None = None
    solved_on: Literal["tuning", "test"] | None = None
    champion_value: float | None = None
    capacity_left: float | None = None
    """The cases that `Report.capacity` allows, less those flagged here. It is negative over the capacity."""
    saving: float | None = None
    """The cost of flagging nothing less the cost here."""
    capacity_cost: float | None = None
    """The cost at the cheapest threshold within this rule's capacity, less that at the cheapest of all."""

    @property
    def is_tuned(self) -> bool:
        """Whether the labels helped to choose it, which flatters it on the rows that it was chosen on."""
        return self.rule is not None and self.rule.uses_labels

    @property
    def tuned_on_test(self) -> bool:
        return self.is_tuned and self.solved_on == "test"


class Projection(Part):
    """The `precision` and `flag_rate` to expect at this prevalence, by threshold ("" for hard labels)."""

    prevalence: float
    at: dict[str, Figures]


class Finding(Part):
    code: str
    severity: Severity
    message: str
    """The finding in English. Documents word it anew from `code` and `values`."""
    values: dict[str, int | float | str] = {}


class Changes(Part):
    """Weighted cases that the candidate decides otherwise than the champion."""

    newly_caught: float
    newly_missed: float
    new_false_alarms: float
    false_alarms_removed: float


class EqualWorkload(Part):
    """The champion, allowed to flag as many cases as the candidate does and no more."""

    threshold: float | None
    champion: Figures
    difference: Figures


class Enclosure(Part):
    """How the two precision-recall curves lie."""

    leader: Literal["candidate", "champion", "same"]
    """The curve on top at the lowest recall."""
    crossings: tuple[float, ...] = ()
    """The recalls at which the lead changes. If there are none, the leader's curve encloses the other."""


class Comparison(Part):
    champion: Results
    difference: Results
    """Candidate minus champion, with paired intervals."""
    changes: dict[str, Changes] = {}
    """The changed decisions, by threshold name ("" for hard labels). Only binary reports have them."""
    equal_workload: dict[str, EqualWorkload] = {}
    """The comparison at equal workload, by threshold.

    It is left out where ties keep the champion too far off.
    """
    curve: Curve | None = None
    enclosure: Enclosure | None = None


class Group(Part):
    name: str
    missing: bool = False
    """Whether this is the group of rows that have no value in the slice's column."""
    pooled: int | None = None
    """How many groups of under ten cases this line holds, with the group that it is named after, if any."""
    small: bool
    """Whether the group has too few cases behind the slice's metric to be judged."""
    weak: bool = False
    """Whether the group is clearly weaker than the others together, after Holm's correction."""
    weak_on: tuple[str, ...] = ()
    """The metrics on which the group is weak, the clearest first."""
    loses_on: tuple[str, ...] = ()
    """The errors that are clearly higher than the champion's here, beyond any such loss over all rows."""
    candidate: Results
    gaps: Results | None = None
    """This group's figures minus those of the reference group. The reference itself has none."""
    ratios: Results | None = None
    """This group's figures divided by those of the reference group."""
    champion: Results | None = None
    """The champion's figures, if the slice has a `max_worsening` gate or a group that loses."""
    difference: Results | None = None


class Slice(Part):
    name: str
    kind: Literal["category", "bins", "period"]
    metric: str
    threshold: str | None
    """The threshold at which `metric` ranks the groups."""
    groups: tuple[Group, ...]
    """The groups, worst first and undefined last. Periods are in time order."""
    best: str | None = None
    worst: str | None = None
    gap: float | None = None
    reference: str | None = None
    """The group that the others are compared with."""
    errors: tuple[str, ...] = ()
    """The metrics on which the groups were judged, at the operating threshold."""
    gaps: Results | None = None
    """The highest group minus the lowest. The intervals hold for all pairs at once."""
    ratios: Results | None = None
    """The lowest group's figures divided by the highest's."""
    pooled: Group | None = None
    """The line that documents show in place of the groups of under ten cases."""


class Segment(Part):
    """The cases that meet some conditions, are in no earlier segment, and have clearly higher errors."""

    conditions: tuple[str, ...]
    cases: int
    share: float
    """The segment's weighted share of all test cases. `cases` is also counted among all of them."""
    threshold: str | None = None
    weak_on: tuple[str, ...]
    """The metrics on which the segment is weak, the clearest first."""
    figures: Figures
    elsewhere: Figures
    """The figures outside this and earlier segments.

    Like `figures`, they are from the half that was not searched.
    """

    @property
    def name(self) -> str:
        return ", ".join(self.conditions)


class Band(Part):
    """The cases that a threshold flags and no stricter one does.

    The last band holds those that none flags.
    """

    name: str
    figures: Figures
    """The band's `rows`, `positives` and `prevalence`, and its share of all cases and of all positives."""
    as_flags: Results
    """The figures of a model that flags this band alone."""


class ScoreBand(Part):
    """The cases with scores from `low` to `high`.

    They are only about a tenth of all, as ties are never split.
    """

    low: float
    high: float
    positives: float
    negatives: float
    observed: Estimate
    """The share of positives."""

    @property
    def cases(self) -> float:
        return self.positives + self.negatives


class ScoreBin(ScoreBand):
    """A band of probabilities. In reports of release 1.0 the bins have equal width, not equal counts."""

    expected: float
    """The mean probability."""


class Calibration(Part):
    """Whether probabilities match outcomes.

    For multiclass, the outcome is that the predicted class is right.
    """

    conclusion: Literal["calibrated", "overstates", "understates", "mixed", "unclear"]
    bins: tuple[ScoreBin, ...]
    example: int
    """The index of the bin that shows the conclusion best."""
    observed: float
    """The weighted number of positives."""
    expected: float
    """The sum of the probabilities, weighted."""
    ratio: Estimate
    """The observed positives divided by the expected ones."""


class Confusion(Part):
    actual: int
    predicted: int
    """Like `actual`, this is a position in `Data.classes`.

    One past the last is an answer that is no class.
    """
    count: float


class Multiclass(Part):
    confusions: tuple[Confusion, ...]
    """The cells of the confusion matrix that are not zero, largest first."""
    curves: dict[str, Curve] = {}
    """The curves against the rest of the classes that have the lowest average precision."""
    answers: Curve | None = None
    """If `abstain_below` is set, the right (`tp`) and wrong (`fp`) answers at each level of confidence."""


class Multilabel(Part):
    curves: dict[str, Curve] = {}
    """The curve of each label that has a case."""
    rare: tuple[str, ...] = ()
    """The labels with too few cases to judge, or none."""


class Density(Part):
    """Cases on a square grid of actual against predicted values."""

    low: float
    high: float
    bins: int
    """The number of bins on each axis. They have equal width, and run from `low` to `high`."""
    cells: tuple[tuple[int, int, float], ...]
    """Each cell that holds cases, as its predicted bin, its actual bin and its share of cases."""
    outside: float
    """The share of cases beyond the grid."""


class SizeBand(Part):
    """The cases whose predictions lie from `low` to `high`."""

    low: float
    high: float
    predicted: float
    """The mean prediction of the band's cases."""
    figures: Figures


class Tail(Part):
    """A share of the cases, namely those with the largest errors."""

    share: float
    error: float
    """The size that these cases' errors reach or exceed."""
    of_all_error: float
    """These cases' share of the sum of all errors' sizes."""


class Regression(Part):
    label_mean: float
    label_median: float
    """The median label. This and `label_mean` are what the two baselines always predict."""
    density: Density
    by_size: tuple[SizeBand, ...]
    """Up to ten bands of about equal weight, lowest predictions first."""
    tails: tuple[Tail, ...]
    """The tails of the errors, widest first. A tail that would hold less than one case is left out."""
    tail_index: float | None = None
    """Hill's index of the errors' sizes, or null if they are too few.

    Under 4, their squares have no variance.
    """
    forecast: Forecast | None = None


class Run(Part):
    """An MLflow run, without secrets and without what reportgen itself logged."""

    id: str
    experiment_id: str
    name: str | None = None
    git_commit: str | None = None
    parameters: dict[str, str] = {}
    metrics: dict[str, float | None] = {}
    tags: dict[str, str] = {}


class ModelVersion(Part):
    name: str
    version: str
    alias: str | None = None
    """The alias, stage or `latest` that was asked for and resolved to this version."""
    registered: int | None = None
    """When the version was registered, in milliseconds since 1970. A rename keeps it."""


class Origin(Part):
    """Where a table or a model came from."""

    location: str
    """An absolute path, an MLflow URI with its alias resolved, or the type of an in-memory table."""
    sha256: str | None = None
    """The hash of the file or, for several files, of their hashes in order."""
    run: Run | None = None
    version: ModelVersion | None = None


class Data(Part):
    task: TaskName | None
    """The task is null if the run holds no predictions.

    Its own figures are then shown, and nothing is measured.
    """
    classes: tuple[str, ...]
    """The names of the classes.

    A binary report has the negative ("" if none is present), then the positive.
    """
    scale: Scale | None
    """The scale of the scores, or null if the model gave hard labels."""
    champion_scale: Scale | None = None
    weighted: bool = False
    """Whether cases have weights.

    Counts and costs are then sums of weights, but `rows` and `positives` are not.
    """
    clusters: int | None = None
    period: tuple[date, date] | None = None
    """The first and the last day of the test rows."""
    sha256: str
    """The hash of the values that were evaluated, whatever the file format."""
    cases_sha256: str
    """The hash of the cases and their labels alone. It is equal for two models judged on the same data."""
    origins: dict[OriginRole, Origin]


class DatasetFigures(Part):
    """The model on a further data set, at the thresholds of the test."""

    name: str
    is_training: bool
    origin: Origin | None = None
    """The set's own table. It is null if its rows are in the table of the test data."""
    sha256: str
    """The hash of the values that were evaluated."""
    period: tuple[date, date] | None = None
    results: Results
    champion: Results | None = None
    """The champion's figures on this set, if a gate compares the two there."""
    profile: Profile | None = None
    curve: Curve | None = None
    label_mean: float | None = None
    findings: tuple[Finding, ...] = ()
    """What reading this set showed that bears on its figures."""

    @property
    def distinct_cases(self) -> float:
        repeated = (float(each.values.get("repeated", 0)) for each in self.findings)
        return (self.results.overall["rows"].value or 0) - max(repeated, default=0)


class DatasetShift(Part):
    """How one set's answers are spread, against those of the training set or else of the test."""

    psi: Estimate
    """The PSI or, if the model has several outputs, the largest of them."""
    is_shifted: bool
    main_output: Shift


class Excerpt(Part):
    """Marks the part of a Report that documents show, and that a PDF embeds."""

    of_sha256: str | None = None
    """The hash of the whole `report.json`. It is set in the excerpt that a PDF embeds."""
    parameters_withheld: int = 0
    omits_account: bool = Field(False, exclude_if=lambda omits: not omits)
    """Whether `report.omit` took something from the account of the model."""


class Report(Part):
    """The result of an evaluation. It holds no rows, ids or secrets, and renders without its data."""

    schema_version: int = SCHEMA_VERSION
    kind: ReportKind = "signoff"
    """The question that the report answers.

    Only a `signoff` is signed, or is a version's report of record.
    """
    id: str
    """A hash of the inputs and settings."""
    verdict: Verdict
    gates: tuple[Gate, ...]
    waived_gates: tuple[Gate, ...] = ()
    """Gates against the champion that were not judged, because no other version was champion."""
    champion_alias: str | None = None
    """The alias by which the settings named the champion, whether or not a version held it."""
    findings: tuple[Finding, ...]
    """What a signer should know, the most severe first."""
    created: datetime
    settings: StoredSettings
    """The settings, with inferred columns and the model's name and version filled in."""
    as_given: dict[str, JsonValue] | None = None
    """The user's own value, or null, for each setting that reading the data filled in, by dotted key."""
    data: Data
    account: ModelAccount | None = Field(None, exclude_if=lambda account: account is None)
    """What MLflow recorded about the model and its training."""
    thresholds: tuple[Threshold, ...]
    operating: str | None
    """The threshold that page 1 and gates use.

    It is null for own decisions, multiclass, or if none is set.
    """
    own_metrics: tuple[OwnMetric, ...] = Field((), exclude_if=lambda own: not own)
    """The description of each metric in this report that does not come with reportgen."""
    capacity: float | None = None
    """The share of cases that can be reviewed: the operating rule's, else the first rule's that has one."""
    candidate: Results
    baselines: dict[Literal["nothing", "random", "majority", "mean", "median"], Figures]
    """The figures with no model: flagging nothing or at random, or else giving one answer for all cases."""
    curve: Curve | None = None
    projection: Projection | None = None
    comparison: Comparison | None = None
    datasets: tuple[DatasetFigures, ...] = ()
    """The further data sets, by name."""
    shifts: dict[str, DatasetShift] = {}
    """The shift of each set, `test` among them, but for the one that the others are compared with."""
    slices: tuple[Slice, ...] = ()
    segments: tuple[Segment, ...] = ()
    bands: tuple[Band, ...] = ()
    score_bands: tuple[ScoreBand, ...] = ()
    """The bands of scores, with the least likely to be positive first."""
    calibration: Calibration | None = None
    multiclass: Multiclass | None = None
    regression: Regression | None = None
    multilabel: Multilabel | None = None
    grades: tuple[Grade, ...] = Field((), exclude_if=lambda grades: not grades)
    profile: Profile | None = None
    ranking: Ranking | None = None
    """The ranked runs of a comparison. The report's other fields are then those of the best run."""
    leaders: tuple[str, ...] = ()
    """The best run, and then those that cannot be told from it."""
    leader_curves: dict[str, Curve] = {}
    recheck: Recheck | None = None
    """What a recheck adds. The report's other fields are then those of the new data."""
    methods: tuple[str, ...]
    """How the figures were computed, in English. Documents word them anew from `method_codes`."""
    method_codes: tuple[str, ...] = ()
    versions: dict[str, str]
    """The versions of reportgen, Python and the libraries behind the numbers."""
    logo: str | None = None
    """The logo as a `data:` URI, so that the report renders without the file."""
    sections: tuple[OwnSection, ...] = Field((), exclude_if=lambda own: not own)
    """The team's own sections. They take the place of `settings.report.sections`, which named their files."""
    excerpt: Excerpt | None = None
    # A policy's templates have no folder, so they travel here to the bundle. `report.json` leaves them out.
    policy_templates: SkipJsonSchema[dict[str, str]] = Field({}, exclude=True)

    @property
    def metrics(self) -> Registry:
        """The shipped metrics, followed by this report's own."""
        return registry_with(self.own_metrics)

    @property
    def own_measures(self) -> list[OwnMetric]:
        """The metrics that the team defined, which are this report's own but for the grades."""
        grades = {key for each in self.grades for key in (each.key, each.judged_key)}
        return [each for each in self.own_metrics if each.key not in grades]

    def metric(self, key: str) -> Metric:
        """Return the description of any metric that the report holds, shipped or not."""
        return self.metrics[key]
