"""The settings that define the team's own metrics."""

from math import inf
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from reportgen.errors import quoted
from reportgen.resources import translatable as _
from reportgen.settings.formula import Formula
from reportgen.settings.functions import output_taken
from reportgen.settings.section import Name, Section, Text
from reportgen.stats.metrics.metric_kinds import Metric, OfCounts
from reportgen.stats.metrics.own_kinds import MeanOfColumn, OfFunction

MAX_METRICS = 20
WORDING = ("label", "meaning")
"""The keys of a metric that cannot move its figures."""
USUAL_MEANINGS = {
    "formula": _("The team's own measure, worked out from the counts of right and wrong decisions."),
    "mean_of": _("The team's own measure: the average of a column over all cases."),
    "function": _("The team's own measure, worked out by a Python function that is not part of this report."),
}


def _one_line(text: str) -> str:
    if not (line := " ".join(text.split())).isprintable() or not line:
        raise ValueError(f"found {quoted(text)}. Give plain text.")
    return line


def _function_identity(text: str) -> str:
    output_taken(text)
    return text


class MetricSettings(Section):
    """A metric of the team's own. Give formula or mean_of, pass a function in Python, or name a grade."""

    formula: Annotated[Text, AfterValidator(lambda written: Formula(written).text)] | None = None
    """Classifiers: arithmetic on tp, fp, fn, tn, rows, positives, negatives and flagged."""
    mean_of: Name | None = None
    """The column to average, which holds numbers or yes and no."""
    champion: Name | None = None
    """The champion's column for `mean_of` or a grade. Unset: the same name, in its own table."""
    function: Annotated[str, AfterValidator(_function_identity)] | None = None
    """The name and hash of the function passed in Python. reportgen fills it in, and never runs it."""
    total: bool = False
    """Whether the function's value grows with the number of cases. A formula shows that by itself."""
    better: Literal["higher", "lower"] | None = None
    """Which way is good. Unset: the metric cannot rank, choose a threshold or have a `max_worsening`."""
    unit: Literal["number", "share"] = "number"
    """A share is shown as a percentage."""
    range: tuple[FiniteFloat | None, FiniteFloat | None] | None = None
    """The lowest and the highest possible value, with null for no limit. Unset: 0 to 1 for a share."""
    label: Annotated[Text, Field(max_length=60), AfterValidator(_one_line)] | None = None
    """What documents call the metric. Unset: its key."""
    meaning: Annotated[Text, Field(max_length=300), AfterValidator(_one_line)] | None = None
    """One sentence for the glossary."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(given := [key for key in USUAL_MEANINGS if getattr(self, key)]) > 1:
            raise ValueError(f"both {given[0]} and {given[1]}. Keep one.")
        if self.champion and (self.formula or self.function):
            raise ValueError("champion names the champion's column for mean_of. Remove it.")
        if self.total and (self.formula or self.mean_of):
            raise ValueError("total is for a Python function. Remove it.")
        if not self.possible[0] < self.possible[1]:
            raise ValueError("the range does not rise. Give the lowest value first, as in [0, 5].")
        return self

    @property
    def is_defined(self) -> bool:
        """Whether the entry says how to measure the metric. One for a grade only describes it."""
        return bool(self.formula or self.mean_of or self.function)

    @property
    def possible(self) -> tuple[float, float]:
        low, high = self.range or ((0.0, 1.0) if self.unit == "share" else (None, None))
        return -inf if low is None else low, inf if high is None else high

    def as_metric(self, key: str) -> Metric:
        """Return the metric. If nothing defines it yet, it is a description that any gate may name."""
        source = next((name for name in USUAL_MEANINGS if getattr(self, name)), "")
        words = key.replace("_", " ").strip() or key
        named = (
            key,
            self.label or words[:1].upper() + words[1:],
            self.meaning or USUAL_MEANINGS.get(source, ""),
        )
        unit = "share" if self.unit == "share" else "amount"
        scale: dict[str, Any] = {"better": self.better, "range": self.possible, "unit": unit}
        if self.formula:
            formula = Formula(self.formula)
            return OfCounts(*named, formula.text, compute=formula, is_total=formula.is_total, **scale)
        if self.mean_of:
            return MeanOfColumn(*named, f"mean({self.mean_of})", **scale)
        if self.function:
            takes, call = output_taken(self.function), self.function.rpartition(" ")[0]
            scale |= {"at_threshold": takes == "decision", "is_total": self.total}
            return OfFunction(*named, call, takes=takes, **scale)
        return Metric(*named, at_threshold=True, **scale)
