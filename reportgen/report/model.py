"""The Report: everything a document shows, and nothing else. It is saved as `report.json`."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field, JsonValue
from pydantic.json_schema import SkipJsonSchema

from reportgen.report.figures import Estimate, Figures, Part, Results
from reportgen.report.gates import Gate, Verdict
from reportgen.report.own_metrics import OwnMetric, registry_with
from reportgen.report.recheck import Profile, Recheck
from reportgen.report.regression_details import Regression
from reportgen.report.run_ranking import Ranking
from reportgen.settings.criteria import Rule
from reportgen.settings.inputs import Scale
from reportgen.settings.stored import StoredSettings
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.registry import Registry

SCHEMA_VERSION = 1

TaskName = Literal["binary", "multiclass", "regression", "multilabel"]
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
    """None: the rule cannot be met or each class or label has its own value."""
    rule: Rule | None = None
    solved_on: Literal["tuning", "test"] | None = None
    champion_value: float | None = None
    capacity_left: float | None = None
    """Cases that `Report.capacity` allows less those flagged here: negative when it is exceeded."""
    saving: float | None = None
    """The cost of flagging nothing less the cost here."""
    capacity_cost: float | None = None
    """The cost at the cheapest threshold within this rule's capacity, less that at the cheapest of all."""

    @property
    def is_tuned(self) -> bool:
        """Chosen by the labels, which flatters it on the rows that it was chosen on."""
        return self.rule is not None and self.rule.uses_labels

    @property
    def tuned_on_test(self) -> bool:
        return self.is_tuned and self.solved_on == "test"


class Projection(Part):
    """`precision` and `flag_rate` by threshold name ("" for hard labels), had the prevalence been this."""

    prevalence: float
    at: dict[str, Figures]


class Finding(Part):
    code: str
    severity: Severity
    message: str
    """In English. Documents word it anew from `code` and `values`."""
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
    """The recalls at which the lead changes. None: the leader's curve encloses the other."""


class Comparison(Part):
    champion: Results
    difference: Results
    """Candidate minus champion, with paired intervals."""
    changes: dict[str, Changes] = {}
    """By threshold name ("" for hard labels). Empty for multiclass."""
    equal_workload: dict[str, EqualWorkload] = {}
    """Without the thresholds at which ties keep the champion from coming close to the workload."""
    curve: Curve | None = None
    enclosure: Enclosure | None = None


class Group(Part):
    name: str
    missing: bool = False
    """The rows that have no value in the slice's column."""
    pooled: int | None = None
    """How many groups of under ten cases this line holds, with the group that it is named after, if any."""
    small: bool
    """Too few cases behind the slice's metric to judge."""
    weak: bool = False
    """Clearly weaker than the other groups together, after Holm's correction."""
    weak_on: tuple[str, ...] = ()
    """The metrics on which it is, the clearest first."""
    loses_on: tuple[str, ...] = ()
    """The errors that are clearly higher than the champion's here, beyond any such loss over all rows."""
    candidate: Results
    gaps: Results | None = None
    """This group minus the reference, which itself has none."""
    ratios: Results | None = None
    """This group over the reference."""
    champion: Results | None = None
    """With `difference`, only in slices that have a `max_worsening` gate or a group that loses."""
    difference: Results | None = None


class Slice(Part):
    name: str
    kind: Literal["category", "bins", "period"]
    metric: str
    threshold: str | None
    """With `metric`: what the groups are ranked by."""
    groups: tuple[Group, ...]
    """Worst first and undefined last; periods in time order."""
    best: str | None = None
    worst: str | None = None
    gap: float | None = None
    reference: str | None = None
    """The group that the others are compared with."""
    errors: tuple[str, ...] = ()
    """The metrics on which its groups were judged, at the operating threshold."""
    gaps: Results | None = None
    """The highest group minus the lowest. The intervals hold for all pairs at once."""
    ratios: Results | None = None
    """The lowest group over the highest."""
    pooled: Group | None = None
    """The line that documents show in place of the groups of under ten cases."""


class Segment(Part):
    """Cases that meet all its conditions, are in no earlier segment, and have clearly higher errors."""

    conditions: tuple[str, ...]
    cases: int
    share: float
    """With `cases`, among all test cases. The share is weighted."""
    threshold: str | None = None
    weak_on: tuple[str, ...]
    """The clearest first."""
    figures: Figures
    elsewhere: Figures
    """With `figures`, on the half of the cases that the search did not see, less earlier segments."""

    @property
    def name(self) -> str:
        return ", ".join(self.conditions)


class Band(Part):
    """The cases that a threshold flags and no stricter one does; last, those that none flags."""

    name: str
    figures: Figures
    """Its `rows`, `positives` and `prevalence`, and its share of all cases and of all positives."""
    as_flags: Results
    """Were this band alone flagged."""


class ScoreBand(Part):
    """The cases with scores from `low` to `high`: about a tenth of all, as ties are never split."""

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
    """A band of probabilities. Format 1 has bins of equal width."""

    expected: float
    """The mean probability."""


class Calibration(Part):
    """For multiclass, of the top class's probability against whether that class is right."""

    conclusion: Literal["calibrated", "overstates", "understates", "mixed", "unclear"]
    bins: tuple[ScoreBin, ...]
    example: int
    """The index of the bin that shows the conclusion best."""
    observed: float
    """Positives, weighted."""
    expected: float
    """The sum of the probabilities, weighted."""
    ratio: Estimate
    """Observed over expected."""


class Confusion(Part):
    actual: int
    predicted: int
    """Both are positions in `Data.classes`. One past the last is an answer that is no class."""
    count: float


class Multiclass(Part):
    confusions: tuple[Confusion, ...]
    """The cells of the confusion matrix that are not zero, largest first."""
    curves: dict[str, Curve] = {}
    """One against the rest, for the classes with the lowest average precision."""
    answers: Curve | None = None
    """With `abstain_below`: the right (`tp`) and wrong (`fp`) answers that are at least so sure."""


class Multilabel(Part):
    curves: dict[str, Curve] = {}
    """Of each label that has a case."""
    rare: tuple[str, ...] = ()
    """The labels with too few cases to judge, or none."""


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
    """In milliseconds since 1970. It outlasts a rename, and differs for a new version of the same name."""


class Origin(Part):
    """Where a table or a model came from."""

    location: str
    """An absolute path, an MLflow URI with its alias resolved, or the type of an in-memory table."""
    sha256: str | None = None
    """Of the file; for several, of their hashes in order."""
    run: Run | None = None
    version: ModelVersion | None = None


class Data(Part):
    task: TaskName | None
    """None: the run holds no predictions, so its own figures are shown and nothing is measured."""
    classes: tuple[str, ...]
    """Binary: the negative class ("" if none is present), then the positive."""
    scale: Scale | None
    """None: the model gave hard labels."""
    champion_scale: Scale | None = None
    weighted: bool = False
    """Confusion counts and costs are then sums of weights; `rows` and `positives` are not."""
    clusters: int | None = None
    period: tuple[date, date] | None = None
    """The first and the last day of the test rows."""
    sha256: str
    """Of the values that were evaluated, whatever the file format."""
    cases_sha256: str
    """Of the cases and their labels alone: equal for two models judged on the same data."""
    origins: dict[OriginRole, Origin]


class Excerpt(Part):
    """Marks the part of a Report that documents show, and that a PDF embeds."""

    of_sha256: str | None = None
    """In a PDF: the hash of the whole `report.json`."""
    parameters_withheld: int = 0


class Report(Part):
    """The result of an evaluation. It holds no rows, ids or secrets, and renders without its data."""

    schema_version: int = SCHEMA_VERSION
    kind: ReportKind = "signoff"
    """The question that it answers. Only a `signoff` is signed, or is a version's report of record."""
    id: str
    """A hash of the inputs and settings."""
    verdict: Verdict
    gates: tuple[Gate, ...]
    waived_gates: tuple[Gate, ...] = ()
    """Gates against the champion that were not judged, because no other version was champion."""
    champion_alias: str | None = None
    """The alias by which the settings named the champion, whether or not a version held it."""
    findings: tuple[Finding, ...]
    """Most severe first."""
    created: datetime
    settings: StoredSettings
    """With inferred columns and the model's name and version filled in."""
    as_given: dict[str, JsonValue] | None = None
    """By dotted key: the user's own value, or null, for each setting that reading the data filled in."""
    data: Data
    thresholds: tuple[Threshold, ...]
    operating: str | None
    """None for a model's own decisions, for multiclass, and for raw scores with no threshold set."""
    own_metrics: tuple[OwnMetric, ...] = Field((), exclude_if=lambda own: not own)
    """The description of each metric in this report that does not come with reportgen."""
    capacity: float | None = None
    """The share of cases that can be reviewed: the operating rule's, else the first rule's that has one."""
    candidate: Results
    baselines: dict[Literal["nothing", "random", "majority", "mean", "median"], Figures]
    """Binary: flagging nothing, and at random at the operating workload. Others: one answer for all."""
    curve: Curve | None = None
    projection: Projection | None = None
    comparison: Comparison | None = None
    slices: tuple[Slice, ...] = ()
    segments: tuple[Segment, ...] = ()
    bands: tuple[Band, ...] = ()
    score_bands: tuple[ScoreBand, ...] = ()
    """The least likely to be positive first."""
    calibration: Calibration | None = None
    multiclass: Multiclass | None = None
    regression: Regression | None = None
    multilabel: Multilabel | None = None
    profile: Profile | None = None
    ranking: Ranking | None = None
    """Of a comparison, whose other fields are those of its best run."""
    leaders: tuple[str, ...] = ()
    """The best run, and then those that cannot be told from it."""
    leader_curves: dict[str, Curve] = {}
    recheck: Recheck | None = None
    """Of a recheck, whose other fields are those of the new data."""
    methods: tuple[str, ...]
    """How the figures were computed, in English. Documents word them anew from `method_codes`."""
    method_codes: tuple[str, ...] = ()
    versions: dict[str, str]
    """Of reportgen, Python and the libraries behind the numbers."""
    logo: str | None = None
    """A `data:` URI, so that the report renders without the file."""
    excerpt: Excerpt | None = None
    # A policy's templates have no folder, so they travel here to the bundle. `report.json` leaves them out.
    policy_templates: SkipJsonSchema[dict[str, str]] = Field({}, exclude=True)

    @property
    def metrics(self) -> Registry:
        """The shipped metrics, followed by this report's own."""
        return registry_with(self.own_metrics)

    def metric(self, key: str) -> Metric:
        """Return the description of any metric that the report holds, shipped or not."""
        return self.metrics[key]
