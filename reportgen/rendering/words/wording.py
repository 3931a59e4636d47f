"""One report's figures and terms, in one language."""

from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from math import floor, log10

from reportgen.language import Language
from reportgen.rendering.palette import palette
from reportgen.rendering.words.own_texts import own_texts
from reportgen.rendering.words.task_view import TaskView
from reportgen.rendering.words.user_text import short_name
from reportgen.report.figures import NOTES, Estimate
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Group, Report, Threshold
from reportgen.resources import translatable as _
from reportgen.settings.model import threshold_name
from reportgen.stats.catalogue import METRICS, split_key
from reportgen.stats.rounding import ROUNDING

UNDEFINED = "–"
_LONGEST_AMOUNT = 10**7
_USUAL_DECIMALS = {"share": 1, "number": 3, "count": 0, "money": 0}
_TERMS: dict[str, dict[str, str]] = {"general": {}, "clinical": {_("Recall"): _("Sensitivity")}}


def in_catalogue_order(keys: Iterable[str]) -> list[str]:
    order = {key: position for position, key in enumerate(METRICS)}
    return sorted(keys, key=lambda key: order.get(split_key(key)[0].key, len(order)))


class Term(str):
    """A metric's name, which knows its entry in the glossary."""

    key: str


class Wording:
    """Every number and recurring term goes through here, so that it reads the same throughout."""

    def __init__(self, report: Report, language: Language, task: TaskView["Wording"]) -> None:
        self.report = report
        self.task = task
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
        return short_name(self.own.per.cases or self.say("cases"), 32)

    @property
    def positives(self) -> str:
        if word := self.own.per.positive:
            return short_name(word, 32)
        return (
            self.task.positives(self)
            if self.task.positives
            else self.say("positive {cases}", cases=self.cases)
        )

    @property
    def unit(self) -> str:
        """What a regression's label is measured in, if the settings say."""
        return short_name(self.own.per.unit or "", 16)

    @property
    def label_column(self) -> str:
        label = self.report.settings.data.label or self.say("Labels")
        return short_name(label if isinstance(label, str) else ", ".join(label.values()))

    @property
    def model_name(self) -> str:
        return short_name(self.report.settings.model.name or self.say("Unnamed model"), 72)

    @property
    def model(self) -> str:
        if not (version := self.report.settings.model.version):
            return self.model_name
        return self.say("{name}, version {version}", name=self.model_name, version=short_name(version, 20))

    @property
    def model_and_version(self) -> str:
        """To stand inside a sentence: "fraud-detector 7"."""
        return f"{self.model_name} {short_name(self.report.settings.model.version or '', 20)}".rstrip()

    @property
    def title(self) -> str:
        return short_name(self.own.title or self.say("Model sign-off report"), 90)

    @property
    def champion(self) -> str:
        """As a column or a curve is headed."""
        champion = self.report.settings.champion
        if champion and champion.name:
            return self.say("Current model ({name})", name=short_name(champion.name, 24))
        return self.say("Current model")

    def metric(self, key: str) -> Term:
        term = Term(self._label(key))
        term.key = split_key(key)[0].key
        return term

    def _label(self, key: str) -> str:
        label = self.language.metric(key)
        if split_key(key)[0].key != "f_beta":
            return self._with_unit(label, key)
        beta = self.language.digits(f"{self.report.settings.beta:g}")
        return self.say("{metric}, β = {beta}", metric=label, beta=beta)

    def _with_unit(self, label: str, key: str) -> str:
        costs = self.report.settings.costs
        units = {"money": short_name((costs and costs.currency) or "", 12), "label": self.unit}
        unit = units.get(split_key(key)[0].unit)
        return self.say("{metric} ({currency})", metric=label, currency=unit) if unit else label

    def plain_name(self, key: str) -> str:
        if key not in self.task.plain_names:
            return self.metric(key)
        name = self.say(self.task.plain_names[key], positives=self.positives, cases=self.cases)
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
        """Joined as the language joins them: Chinese puts no space between."""
        said = [sentence for sentence in sentences if sentence]
        if not said:
            return ""
        return reduce(lambda first, second: self.say("{first} {second}", first=first, second=second), said)

    def limit(self, key: str, value: float) -> str:
        """With the digits that it was written with."""
        return self.figure(key, value, exact_decimals(key, value))

    def note(self, code: str) -> str:
        return self.say(NOTES.get(code, code))

    def count(self, value: float) -> str:
        """A small sum of weights keeps its decimals, and never reads 0 unless it is."""
        if abs(value) >= 100 or (round(value) and abs(value - round(value)) < 1e-6) or not value:
            return self.language.count(value)
        return self.language.number(value, max(1, 1 - floor(log10(abs(value)))))

    def amount(self, value: float) -> str:
        """Money in a table, whose heading gives the currency."""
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
        """In the label's unit, those that give the mean error three digits."""
        if (unit := split_key(key)[0].unit) != "label":
            return _USUAL_DECIMALS[unit]
        return max(0, 2 - floor(log10(self.value("mae") or 1.0)))

    def is_nil(self, key: str, difference: float) -> bool:
        """In the label's unit, rounding is measured against the usual error."""
        usual = self.value("median_ae") or self.value("mae") or 1.0
        return abs(difference) < ROUNDING * (usual if split_key(key)[0].unit == "label" else 1.0)

    def _quantity(self, key: str, value: float, decimals: int | None) -> str:
        """Only zero reads as zero."""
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
        match split_key(key)[0].unit:
            case "share":
                return self.share(value, 1 if decimals is None else decimals)
            case "count":
                return self.count(value)
            case "label":
                is_signed = split_key(key)[0].range[0] < 0
                return (
                    self.difference(key, value, decimals)
                    if is_signed
                    else self._quantity(key, value, decimals)
                )
            case "money":
                return self.amount(value) if decimals is None else self.language.number(value, decimals)
        return self.language.number(value, _decimals_short_of_one(value) if decimals is None else decimals)

    def difference(self, key: str, value: float | None, decimals: int | None = None) -> str:
        """Signed, and for a share in percentage points."""
        if value is None:
            return UNDEFINED
        if self.is_nil(key, value):
            value = 0.0
        elif decimals is None and split_key(key)[0].unit in ("share", "number"):
            # A bound that excludes zero must not read as zero.
            size = abs(value) * (100 if split_key(key)[0].unit == "share" else 1)
            decimals = max(self.usual_decimals(key), -floor(log10(2 * size)))
            if split_key(key)[0].unit == "number" and 0.001 <= size < 0.01:
                decimals = 4
        sign = "+" if value > 0 else "−" if value < 0 else ""
        return sign + self.distance(key, abs(value), decimals)

    def distance(self, key: str, value: float, decimals: int | None = None) -> str:
        if split_key(key)[0].unit == "label":
            return self._quantity(key, value, decimals)
        if split_key(key)[0].unit != "share":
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
        if not signed and decimals is None and split_key(key)[0].unit == "number" and estimate.high < 1:
            high = self.language.number(estimate.high)

        if signed and split_key(key)[0].unit == "share":
            # The unit is said once, after the upper bound.
            low = low.removesuffix(self.say("{points} pts", points=""))
        return self.say("{low} to {high}", low=low, high=high)

    def score(self, value: float) -> str:
        """Four digits, or as many as tell a score from the whole number beside it."""
        digits = 4
        while (rounded := float(f"{value:.{digits}g}")) != value and rounded.is_integer() and digits < 17:
            digits += 1
        written = f"{value:.{digits}g}"
        return self.language.digits(f"{Decimal(written):f}" if 1e-10 < abs(value) < 1e10 else written)

    def threshold(self, name: str, width: int = 28) -> str:
        """One that was given no name goes by its number."""
        is_number = any(
            each.value is not None and threshold_name(each.value) == name for each in self.report.thresholds
        )
        return self.language.digits(name) if is_number else short_name(name, width)

    def rule(self, threshold: Threshold) -> str:
        """How a threshold was chosen, in words; nothing for a fixed one."""
        if not (rule := threshold.rule):
            return ""
        terms = (
            [self.say("optimised for {metric}", metric=self.language.metric(rule.best))] if rule.best else []
        )
        for key, floor_ in rule.at_least.items():
            terms.append(f"{self.metric(key)} ≥ {self.limit(key, floor_)}")
        if rule.capacity:
            terms.append(self.say("flag at most {share}", share=self.limit("flag_rate", rule.capacity)))
        return " · ".join(terms)


def exact_decimals(key: str, limit: float) -> int:
    """The fewest decimals that show a limit as it was written."""
    shown = limit * 100 if split_key(key)[0].unit == "share" else limit
    most = max(12, 3 - floor(log10(abs(shown) or 1)))
    return next((n for n in range(most) if abs(round(shown, n) - shown) <= 1e-13 * abs(shown)), most)


def _decimals_short_of_one(value: float) -> int:
    """Only a perfect score reads 1.000."""
    if 0.9995 <= value < 1 - 1e-9:
        return -floor(log10(1 - value))
    return 1 if abs(value) >= 10 else 3
