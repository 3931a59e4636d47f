"""One report's figures and terms in one language, with the words that depend on its task."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from functools import cached_property, reduce
from math import floor, log10
from typing import NamedTuple

from reportgen.language import Language
from reportgen.rendering.palette import palette
from reportgen.rendering.words.distinct_names import distinct_names
from reportgen.rendering.words.error_words import ErrorWords
from reportgen.rendering.words.own_amounts import amount_decimals
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.report.figures import NOTES, WIDENED_MARK, Estimate
from reportgen.report.judgements import cases_tested, figures_at, is_evaluation, value_of
from reportgen.report.model import Group, Report, Threshold
from reportgen.resources import translatable as _
from reportgen.settings.grades import JUDGES_OWN
from reportgen.settings.model import Settings, threshold_name
from reportgen.settings.report_sections import Nouns, Texts
from reportgen.stats.arrays import ROUNDING
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.widening import WIDENED

UNDEFINED = "–"
_LONGEST_AMOUNT = 10**7
_USUAL_DECIMALS = {"share": 1, "number": 3, "count": 0, "money": 0}
_SCALE_NAMES = {
    "probability": _("Probabilities"),
    "logit": _("Logits"),
    "raw": _("Raw scores, which are not probabilities"),
    None: _("Labels, with no scores"),
}
_TERMS: dict[str, dict[str, str]] = {"general": {}, "clinical": {_("Recall"): _("Sensitivity")}}


class CalibrationWords(NamedTuple):
    """The sentence and the axis title that say what a task's probabilities are the chances of."""

    totals: str
    axis: str


def _nothing(_words: object) -> str:
    return ""


@dataclass(frozen=True, kw_only=True)
class TaskWords:
    """The metrics and sentences that differ from one kind of model to another."""

    noun: str = _("cases")
    """What the cases are called if the settings give them no name."""
    run_metrics: tuple[str, ...] = ()
    """The metrics that are logged to the MLflow run."""
    headline_metrics: tuple[str, ...] = ()
    """The metrics that the index of versions and a recheck show first."""
    key_metrics: tuple[str, ...] = ()
    """The metrics that page 1 shows when there are no criteria."""
    group_metrics: tuple[str, ...] = ()
    """The metrics that a slice's table shows beside the one that it is ranked by."""
    champion_metrics: tuple[str, ...] = ()
    """The metrics to set against the champion's. The first that both models have gives the conclusion."""
    glossary_metrics: tuple[str, ...] = ()
    """Metrics that the glossary explains although they are not among the report's overall figures."""
    plain_names: Mapping[str, str] = field(default_factory=dict)
    """Everyday names for page 1, for the metrics whose usual one does not suit this task."""
    errors: tuple[ErrorWords, ...] = ()
    """The kinds of error that the model can make."""
    in_every_class: str = _("{measure} in every class")
    in_one_class: str = _("{measure} in class “{name}”")
    baselines: tuple[str, ...] = ()
    """Keys of `Report.baselines`. Page 1 marks the first that the report has on its interval bars."""
    baseline_meaning: str = ""
    weights: str = _("Counts and costs are sums of weights.")
    """A sentence that says what sampling weights do to the figures."""
    not_covered: str = _(
        "The intervals allow for chance in the test data. They do not cover drift after it was "
        "collected, errors in its labels, or a holdout that has been used many times over."
    )
    calibration: CalibrationWords | None = None
    positives: Callable[["Wording"], str] = _nothing
    """What the positive cases are called if the settings give them no name."""
    cases: Callable[["Wording"], str] = _nothing
    """How many cases there are, and of which kinds."""
    truth: Callable[["Wording"], str] = _nothing
    """What the label column means."""
    output: Callable[["Wording"], str] = _nothing
    """What the model gives for a case."""
    outcome: Callable[["Wording"], str] = _nothing
    """What the model gets right and wrong, for the mail and the terminal."""
    no_weak_group: Callable[["Wording"], str] = _nothing
    champion_lead: Callable[["Wording"], str] = _nothing
    """A conclusion about the champion that says more than one from `champion_metrics` would."""


class Term(str):
    """A metric's name, which carries the key of its entry in the glossary."""

    key: str


class Wording:
    """Every number and recurring term goes through here, so that it reads the same throughout."""

    def __init__(self, report: Report, language: Language, task: TaskWords) -> None:
        self.report = report
        self.task = task
        self._metrics = report.metrics
        self.language = language = language.reworded(_TERMS[report.settings.report.terms])
        self.say = language.say
        self.say_counted = language.say_counted
        self.share = language.share
        self.own = own_texts(report.settings, language.code)
        self.colours = palette(report.settings.report.accent)
        self.flags_low_scores = report.settings.flags_low_scores()
        self.figures = figures_at(report.candidate, report.operating)
        self.operating = next((each for each in report.thresholds if each.name == report.operating), None)

    @property
    def cases(self) -> str:
        return short_name(self.own.per.cases or self.say(self.task.noun), 32)

    @property
    def positives(self) -> str:
        if word := self.own.per.positive:
            return short_name(word, 32)
        return self.task.positives(self) or self.say("positive {cases}", cases=self.cases)

    @property
    def unit(self) -> str:
        """The unit of a regression's label, if the settings give one."""
        return short_name(self.own.per.unit or "", 16)

    @property
    def label_column(self) -> str:
        label = self.report.settings.data.label or self.say("Labels")
        return short_name(label if isinstance(label, str) else ", ".join(label.values()))

    @cached_property
    def model_name(self) -> str:
        name = self.report.settings.model.name or self.say("Unnamed model")
        return self._short_run_names(72).get(name) or short_name(name, 72)

    @cached_property
    def run_names(self) -> Mapping[str, str]:
        """The short name of each run of a comparison, by its full name."""
        return self._short_run_names(36)

    def _short_run_names(self, width: int) -> dict[str, str]:
        ranking = self.report.ranking
        return distinct_names([run.name for run in (*ranking.runs, *ranking.apart)], width) if ranking else {}

    @property
    def model(self) -> str:
        if not (version := self.report.settings.model.version):
            return self.model_name
        return self.say("{name}, version {version}", name=self.model_name, version=short_name(version, 20))

    @property
    def model_and_version(self) -> str:
        """The model as a sentence names it, such as "fraud-detector 7"."""
        return f"{self.model_name} {short_name(self.report.settings.model.version or '', 20)}".rstrip()

    @property
    def title(self) -> str:
        usual = _("Model evaluation") if is_evaluation(self.report) else _("Model sign-off report")
        return short_name(self.own.title or self.say(usual), 90)

    @property
    def confidentiality(self) -> str:
        return shortened(self.own.confidentiality or "", 90)

    @property
    def period(self) -> str:
        return self.dates(self.report.data.period)

    @property
    def rows_heading(self) -> str:
        """The heading of a count of rows, which after a repeated cross-validation outnumber the cases."""
        return (
            self.say("Cases") if cases_tested(self.report) == self.value("rows") else self.say("Predictions")
        )

    def dates(self, dates: tuple[date, date] | None) -> str:
        if not dates:
            return ""
        first, last = map(self.language.date, dates)
        return first if first == last else self.say("{low} to {high}", low=first, high=last)

    def cases_and_period(self, count: float | None) -> str:
        cases = self.say("{rows:count} {cases}", rows=count, cases=self.cases)
        return self.say("{cases}, {period}", cases=cases, period=self.period) if self.period else cases

    @property
    def champion(self) -> str:
        """The name of the champion at the head of a column or in a legend."""
        champion = self.report.settings.champion
        if champion and champion.name:
            return self.say("Current model ({name})", name=short_name(champion.name, 24))
        return self.say("Current model")

    def score_scale(self) -> str:
        """Return what kind of scores a classifier gives."""
        return self.say(_SCALE_NAMES[self.report.data.scale])

    def definition(self, key: str) -> Metric:
        return self._metrics[key]

    def in_table_order(self, keys: Iterable[str]) -> list[str]:
        return sorted(keys, key=self._metrics.position)

    def metric(self, key: str) -> Term:
        term = Term(self._label(key))
        term.key = self.definition(key).base_key
        return term

    def _label(self, key: str) -> str:
        label = self.language.metric(self.definition(key))
        for grade in (each for each in self.report.grades if each.judged_key == key):
            return self.say(JUDGES_OWN, metric=self._label(grade.key))
        if self.definition(key).base_key != "f_beta":
            return self._with_unit(label, key)
        beta = self.language.digits(f"{self.report.settings.beta:g}")
        return self.say("{metric}, β = {beta}", metric=label, beta=beta)

    def _with_unit(self, label: str, key: str) -> str:
        costs = self.report.settings.costs
        units = {"money": short_name((costs and costs.currency) or "", 12), "label": self.unit}
        unit = units.get(self.definition(key).unit)
        return self.say("{metric} ({currency})", metric=label, currency=unit) if unit else label

    def plain_name(self, key: str) -> str:
        """Return a metric's everyday name for page 1, or its label if it has no such name."""
        if not (plain := self.task.plain_names.get(key, self.definition(key).plain_name)):
            return self.metric(key)
        name = self.say(plain, positives=self.positives, cases=self.cases)
        return self._with_unit(name, key)

    def value(self, key: str) -> float | None:
        return value_of(self.figures, key)

    def shown(self, key: str) -> str:
        return self.figure(key, self.value(key))

    def group(self, group: Group, width: int = 28) -> str:
        name = self.say("(missing)") if group.missing else short_name(group.name, width)
        if not group.pooled:
            return name
        small = self.say_counted("one very small group", "{n:count} very small groups", group.pooled)
        return self.say("{name} and {small}", name=name, small=small) if name else small

    def place(self, slice_name: str, group: str) -> str:
        return self.say("{slice} “{group}”", slice=short_name(slice_name, 28), group=short_name(group, 56))

    def sentences(self, *sentences: str | None) -> str:
        """Join the sentences that are not empty as the language does: Chinese puts no space between them."""
        said = [sentence for sentence in sentences if sentence]
        if not said:
            return ""
        return reduce(lambda first, second: self.say("{first} {second}", first=first, second=second), said)

    def more_in_json(self, more: int) -> str:
        """Say how many items a list leaves out, or nothing if it is whole."""
        return self.say("{more:count} more in report.json", more=more) if more else ""

    def with_full_stop(self, title: str) -> str:
        return self.say("{title}.", title=title) if title else ""

    def limit(self, key: str, value: float) -> str:
        """Format a limit with exactly the digits that the user wrote."""
        return self.figure(key, value, self.exact_decimals(key, value))

    def exact_decimals(self, key: str, limit: float) -> int:
        """Return the fewest decimals that show a limit as the user wrote it."""
        shown = limit * 100 if self.definition(key).unit == "share" else limit
        most = max(12, 3 - floor(log10(abs(shown) or 1)))
        return next((n for n in range(most) if abs(round(shown, n) - shown) <= 1e-13 * abs(shown)), most)

    def note(self, code: str) -> str:
        return self.say(NOTES.get(code, code))

    def count(self, value: float) -> str:
        """Format a count. A small sum of weights keeps its decimals, so that only zero reads as 0."""
        if abs(value) >= 100 or (round(value) and abs(value - round(value)) < 1e-6) or not value:
            return self.language.count(value)
        return self.language.number(value, max(1, 1 - floor(log10(abs(value)))))

    def amount(self, value: float) -> str:
        """Format money without its currency, which the table's heading gives."""
        if abs(value) >= _LONGEST_AMOUNT:
            return self.language.compact(value)
        if abs(value) >= 100 or abs(value - round(value)) < ROUNDING:
            return self.language.count(value)
        return self.language.number(value, max(2, 2 - floor(log10(abs(value)))))

    def money(self, value: float) -> str:
        amount = self.amount(value)
        costs = self.report.settings.costs
        if not (costs and costs.currency):
            return amount
        return self.say("{currency} {amount}", currency=short_name(costs.currency, 12), amount=amount)

    def usual_decimals(self, key: str) -> int:
        """Return a metric's decimals. In the label's unit, they are enough to give the MAE three digits."""
        if (unit := self.definition(key).unit) == "amount":
            return amount_decimals(key, self.report)
        if unit != "label":
            return _USUAL_DECIMALS[unit]
        return max(0, 2 - floor(log10(self.value("mae") or 1.0)))

    def is_nil(self, key: str, difference: float) -> bool:
        """Say whether a difference is only rounding error.

        In the label's unit that depends on the size of the errors.
        """
        usual = self.value("median_ae") or self.value("mae") or 1.0
        return abs(difference) < ROUNDING * (usual if self.definition(key).unit == "label" else 1.0)

    def _quantity(self, key: str, value: float, decimals: int | None) -> str:
        """Format an amount in the label's unit, with enough decimals that only zero reads as zero."""
        if decimals is not None:
            return self.language.number(value, decimals)
        if min(abs(value), 10 * (self.value("mae") or 0.0)) >= _LONGEST_AMOUNT:
            return self.language.compact(value)
        needed = 0 if self.is_nil(key, value) else -floor(log10(2 * abs(value)))
        return self.language.number(value, max(self.usual_decimals(key), needed))

    def figure(self, key: str, value: float | None, decimals: int | None = None) -> str:
        if value is None:
            return UNDEFINED
        if key == "threshold":
            return self.score(value)
        match self.definition(key).unit:
            case "share":
                return self.share(value, 1 if decimals is None else decimals)
            case "count":
                return self.count(value)
            case "label" if self.definition(key).range[0] < 0:
                return self.difference(key, value, decimals)
            case "label" | "amount":
                return self._quantity(key, value, decimals)
            case "money":
                return self.amount(value) if decimals is None else self.language.number(value, decimals)
        return self.language.number(value, _decimals_short_of_one(value) if decimals is None else decimals)

    def difference(self, key: str, value: float | None, decimals: int | None = None) -> str:
        """Format a difference with its sign. A difference of shares is given in percentage points."""
        if value is None:
            return UNDEFINED
        if self.is_nil(key, value):
            value = 0.0
        elif decimals is None and self.definition(key).unit in ("share", "number"):
            # A bound that excludes zero must not read as zero.
            size = abs(value) * (100 if self.definition(key).unit == "share" else 1)
            decimals = max(self.usual_decimals(key), -floor(log10(2 * size)))
            if self.definition(key).unit == "number" and 0.001 <= size < 0.01:
                decimals = 4
        sign = "+" if value > 0 else "−" if value < 0 else ""
        return sign + self.distance(key, abs(value), decimals)

    def distance(self, key: str, value: float, decimals: int | None = None) -> str:
        if self.definition(key).unit == "label":
            return self._quantity(key, value, decimals)
        if self.definition(key).unit != "share":
            return self.figure(key, value, decimals)
        points = self.language.number(100 * value, 1 if decimals is None else decimals)
        return self.say("{points} pts", points=points)

    def interval(
        self, key: str, estimate: Estimate, decimals: int | None = None, *, signed: bool = False
    ) -> str:
        if estimate.low is None or estimate.high is None:
            return ""
        show = self.difference if signed else self.figure
        low, high = (show(key, bound, decimals) for bound in (estimate.low, estimate.high))
        if not signed and decimals is None and self.definition(key).unit == "number" and estimate.high < 1:
            high = self.language.number(estimate.high)

        if signed and self.definition(key).unit == "share":
            # The unit is said once, after the upper bound.
            low = low.removesuffix(self.say("{points} pts", points=""))
        return self.say("{low} to {high}", low=low, high=high) + WIDENED_MARK * (estimate.note == WIDENED)

    def score(self, value: float) -> str:
        """Format a score with four digits, or with more if rounding would make it look a whole number."""
        digits = 4
        while (rounded := float(f"{value:.{digits}g}")) != value and rounded.is_integer() and digits < 17:
            digits += 1
        written = f"{value:.{digits}g}"
        return self.language.digits(f"{Decimal(written):f}" if 1e-10 < abs(value) < 1e10 else written)

    def threshold(self, name: str, width: int = 28) -> str:
        """Return a threshold's name for the page, which is its number if the user gave it none."""
        is_number = any(
            each.value is not None and threshold_name(each.value) == name for each in self.report.thresholds
        )
        return self.language.digits(name) if is_number else short_name(name, width)

    def rule(self, threshold: Threshold) -> str:
        """Describe the rule that chose a threshold, or return an empty text if the threshold is fixed."""
        if not (rule := threshold.rule):
            return ""
        terms = []
        if rule.best:
            best = self.language.metric(self.definition(rule.best))
            terms.append(self.say("optimised for {metric}", metric=best))
        for key, floor_ in rule.at_least.items():
            terms.append(f"{self.metric(key)} ≥ {self.limit(key, floor_)}")
        if rule.capacity:
            terms.append(self.say("flag at most {share}", share=self.limit("flag_rate", rule.capacity)))
        return " · ".join(terms)


def _decimals_short_of_one(value: float) -> int:
    """Return enough decimals that only a perfect score reads 1.000."""
    if 0.9995 <= value < 1 - 1e-9:
        return -floor(log10(1 - value))
    return 1 if abs(value) >= 10 else 3


def own_texts(settings: Settings, language: str) -> Texts:
    report, model = settings.report, settings.model
    given = report.texts.get(language, Texts())
    return Texts(
        title=given.title or report.title,
        request=given.request or report.request,
        confidentiality=given.confidentiality or report.confidentiality,
        purpose=given.purpose or model.purpose,
        intended_use=given.intended_use or model.intended_use,
        limitations=given.limitations or model.limitations,
        description=given.description or settings.data.description,
        per=Nouns(
            cases=given.per.cases or report.per.cases,
            positive=given.per.positive or report.per.positive,
            unit=given.per.unit or report.per.unit,
        ),
    )
