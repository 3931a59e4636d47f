"""A figure with its interval, and the figures of one model on one set of rows."""

from dataclasses import dataclass
from math import isfinite
from types import MappingProxyType
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from reportgen.resources import translatable as _
from reportgen.stats import unpaired
from reportgen.stats.intervals import Intervals
from reportgen.stats.metrics.metric_kinds import Direction, Metric

WITHHELD = "withheld"
"""The note on a figure that documents leave out, as it would tell of a very small group."""
WIDENED_MARK = "†"
"""What follows an interval in a document if it is wider than the published one."""

NOTES = MappingProxyType(
    {
        "no-positives": _("there are no positives"),
        "no-negatives": _("there are no negatives"),
        "one-class": _("only one class is present"),
        "nothing-flagged": _("nothing is flagged"),
        "everything-flagged": _("everything is flagged"),
        "no-variation": _("the labels or the decisions are all the same"),
        "no-scores": _("the model gave labels, not scores"),
        "not-probability": _("it needs a probability"),
        "no-odds": _("it needs one threshold that is a probability below 1"),
        "no-lift": _("nothing is flagged, or there are no positives"),
        "no-likelihood-ratio": _("a class is absent, or no negative case got this result"),
        "separated": _("the scores of the positives and the negatives do not overlap"),
        "nothing-expected": _("every probability is 0"),
        "certain-and-wrong": _("a probability of 0 or 1 was wrong"),
        "undefined-formula": _("its formula has no value on these cases"),
        "no-costs": _("no costs are set"),
        "no-threshold": _("no threshold could be set"),
        "undefined-class": _("it is undefined for one of the classes"),
        "zero-label": _("an actual value is zero"),
        "only-zero-labels": _("every actual value is zero"),
        "constant-label": _("the actual value never varies"),
        "too-few-cases": _("there are too few independent cases for an interval"),
        "heavy-tail": _("a few errors are so large that this measure cannot be pinned down"),
        "undefined-label": _("it is undefined for one of the labels"),
        "nothing-answered": _("the model is never sure enough to answer"),
        "one-group": _("fewer than two groups have this figure"),
        "undefined-group": _("it is undefined for one of the groups"),
        "no-ratio": _("the figure that it is divided by is zero"),
        "no-disagreement": _("the two models never disagree on these cases"),
        "widened": _("few cases decide it, so its interval was widened to allow for others like them"),
        "on-grid": _("the scores were put on a grid"),
        "clipped": _("a probability of 0 for the true class was counted as 2.2e-16"),
        "critical-finding": _("a serious finding puts the result in doubt"),
        "training-rows": _("the model was trained on these cases"),
        "tuned-on-test": _("the threshold was tuned on the data that it is judged on"),
        "rare-failure": _("the test is too small to rule out a rare failure that would break the limit"),
        "errors-correlated": _("errors come in streaks, and the test spans too few of them"),
        "tuning-overlap": _("the threshold was tuned on some of the cases that it is judged on"),
        "champion-threshold-guessed": _("the current model's threshold was guessed"),
        "small-group": _("a group has too few cases to judge"),
        "withheld": _("it would tell of a group of under ten cases, so only metrics.csv has it"),
        "group-dropped": _("every case of one group was left out for missing values"),
        "slice-empty": _("the column that should split the cases into groups is empty"),
        "unscored-rows": _(
            "the model gave no answer for some cases, and the result would not hold if they were errors"
        ),
        "picked": _("the run was picked from several, and one of so many could get this far by luck"),
        "labels-pending": _("the true outcomes are not known yet"),
        "labels-uneven": _("the cases whose outcome is known are no fair sample"),
        "labels-thin": _("too few of a group's cleared cases have a known outcome"),
        "not-rechecked": _("a total depends on how many cases there are"),
        "values-missing": _("some cases have no value for it"),
        "grades-missing": _("some answers have no grade"),
        "too-few-checked": _("a person graded under ten of these answers"),
        "checks-uneven": _("the answers that a person checked are not a random sample"),
        "no-column": _("the data has no column for it"),
        "no-spread": _("these cases do not show how much it could vary"),
        "no-function": _("its Python function was not given"),
        "function-undefined": _("its function fails or has no value on these cases"),
        "resamples-undefined": _("its function fails or has no value on some resamples of the cases"),
        "too-many-groups": _("the slice has too many groups to resample each"),
        "too-many-cases": _("there are too many cases to resample"),
        "no-champion": _("no other version is in use to compare with"),
        "self-reported": _("the run holds no predictions"),
        "repeats-unweighed": _("some cases appear more than once"),
        "repeated-cases": _("some cases appear more than once, and counted once they are too few"),
    }
)
"""Why a figure is undefined or needs care, by the code that `Estimate.note` and `Gate.note` hold."""

REMEDIES = MappingProxyType(
    {
        "no-positives": _("Test on data that holds positive cases."),
        "no-negatives": _("Test on data that holds negative cases."),
        "zero-label": _("Judge the weighted percentage error (WAPE) instead."),
        "constant-label": _("Test on data in which the actual value varies."),
        "too-few-cases": _("Test on more cases that are independent of each other."),
        "heavy-tail": _("Judge the mean or median error, or the share within tolerance, instead."),
        "undefined-label": _("Test on cases of every label, or judge the micro average."),
        "critical-finding": _("Remove the cause of that finding, and test again."),
        "training-rows": _("Judge the model on cases that it did not learn from."),
        "tuned-on-test": _("Choose the threshold on other data, or fix it beforehand."),
        "rare-failure": _("Test on more cases, above all of those that were sampled thinly or cost most."),
        "errors-correlated": _("Test on a longer stretch of time."),
        "tuning-overlap": _("Choose the threshold on cases that are not in the test data."),
        "champion-threshold-guessed": _("State the threshold that the current model really uses."),
        "small-group": _("Test on at least 30 such cases in each group, or merge small groups."),
        "withheld": _("Test on at least 30 such cases in each group, or merge small groups."),
        "one-group": _("Test on data that holds at least two groups."),
        "undefined-group": _("Test on at least 30 such cases in each group, or merge small groups."),
        "group-dropped": _("Fill in the missing values, and test again."),
        "slice-empty": _("Fill in that column, or name the right one."),
        "unscored-rows": _("Have the model answer for those cases too."),
        "picked": _("Test the chosen run alone, on new cases."),
        "labels-pending": _("Check again once the outcomes are known."),
        "labels-uneven": _("Find out the outcomes of a random sample of all cases, cleared ones too."),
        "labels-thin": _("Draw a larger random sample of the cleared cases."),
        "not-rechecked": _("Have a report signed that limits the figure for each case."),
        "values-missing": _("Fill in the missing values, and test again."),
        "grades-missing": _("Grade the answers that have no grade, and test again."),
        "too-few-checked": _("Have a person grade a larger random sample of the answers."),
        "checks-uneven": _("Have a person grade a random sample of the answers."),
        "no-column": _("Fill in that column, or name the right one."),
        "no-spread": _("Test on more cases, or define the measure by a formula or by a column with a range."),
        "no-function": _("Run this from Python, and pass the function as metrics."),
        "resamples-undefined": _("Test on more cases that are independent of each other."),
        "self-reported": _("Log the model's predictions on test data."),
        "repeats-unweighed": _("Remove the repeats, and test again."),
        "repeated-cases": _("Remove the repeats, or test on more different cases."),
    }
)
"""What would settle an inconclusive gate, by its note."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its two-sided 95% interval.

    An undefined figure has no value, and a note that says why.
    """

    value: float | None = None
    low: float | None = None
    high: float | None = None
    note: str | None = None

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "Estimate":
        """Return an estimate in which any number that is NaN or infinite is left open."""
        known = [float(each) if isfinite(each) else None for each in (value, low, high)]
        return cls(known[0], known[1], known[2])

    @property
    def numbers(self) -> Intervals:
        """The value and the two ends as arrays, with NaN for any that is missing."""
        return Intervals(*np.array([self.value, self.low, self.high], dtype=np.float64))


Figures = dict[str, Estimate]


class Results(Part):
    """One model's figures on one set of rows, by metric key."""

    overall: Figures
    """The figures that need no threshold.

    For hard labels and multiclass, they include those of the decisions.
    """
    at: dict[str, Figures] = {}
    """The figures at each threshold, by its name."""
    classes: dict[str, "Results"] = {}
    """The figures of each class against the rest, or of each label."""

    def figures(self, threshold: str | None = None) -> Figures:
        """Return the overall figures together with those at a threshold."""
        return self.overall | (self.at[threshold] if threshold is not None else {})


class Contrast(NamedTuple):
    """One metric on two sides: two models on the same rows, or one model on two sets of rows."""

    metric: str
    better: Direction
    ours: float | None
    theirs: float | None
    difference: Estimate
    """Our figure minus theirs."""
    ratio: Estimate = Estimate()
    """Our figure over theirs. It is set only for two sets of rows and a metric that is never negative."""

    @classmethod
    def paired(cls, metric: Metric, ours: Figures, theirs: Figures, differences: Figures) -> "Contrast":
        """Contrast two models on the same rows, whose paired differences have been measured."""
        first, second, difference = (side.get(metric.key, Estimate()) for side in (ours, theirs, differences))
        return cls(metric.key, metric.better, first.value, second.value, difference)

    @classmethod
    def unpaired(cls, metric: Metric, ours: Figures, theirs: Figures) -> "Contrast":
        """Contrast two sets of rows that share no case."""
        first, second = (side.get(metric.key, Estimate()) for side in (ours, theirs))
        if first.value is None or second.value is None:
            undefined = Estimate(note=(first if first.value is None else second).note)
            return cls(metric.key, metric.better, first.value, second.value, undefined, undefined)
        sides, ratio = (first.numbers, second.numbers), Estimate()
        if metric.range[0] >= 0:
            ratio = (
                Estimate.of(*map(float, unpaired.ratio(*sides)))
                if second.value
                else Estimate(note="no-ratio")
            )
        difference = Estimate.of(*map(float, unpaired.difference(*sides)))
        return cls(metric.key, metric.better, first.value, second.value, difference, ratio)

    @property
    def reading(self) -> Literal["better", "worse", "unclear"]:
        """How our side compares. The answer is clear only if the whole interval lies on one side of zero."""
        low, high = self.difference.low, self.difference.high
        if low is None or high is None or self.better is None or low <= 0 <= high:
            return "unclear"
        return "better" if (low > 0) == (self.better == "higher") else "worse"
