"""The shipped metrics of a predicted number. To add one, add its definition to the tuple below.

In the printed formulas p is the prediction and y the label. An error is p less y.
"""

import numpy as np

from reportgen.resources import translatable as _
from reportgen.stats.arrays import Flags, Floats
from reportgen.stats.metrics.metric_kinds import (
    ANY_NUMBER,
    NOT_NEGATIVE,
    Largest,
    Mean,
    Metric,
    OfMeans,
    Quantile,
    RegressionCases,
    ShareOf,
)

# An error's share of a label smaller than this could overflow when it is squared.
_AS_GOOD_AS_ZERO = 1e-80


def signed_error(cases: RegressionCases) -> Floats:
    return cases.error


def error_size(cases: RegressionCases) -> Floats:
    return cases.size


def squared_error(cases: RegressionCases) -> Floats:
    return np.square(cases.error)


def relative_error(cases: RegressionCases) -> Floats:
    sizes = label_size(cases)
    return cases.size / np.where(sizes < _AS_GOOD_AS_ZERO, np.nan, sizes)


def label_size(cases: RegressionCases) -> Floats:
    return np.abs(cases.label)


def squared_label_deviation(cases: RegressionCases) -> Floats:
    return np.asarray(np.square(cases.label - cases.label_mean))


def range_width(cases: RegressionCases) -> Floats:
    assert cases.interval is not None
    return np.asarray(cases.interval[:, 1].astype(np.float64) - cases.interval[:, 0])


def is_in_range(cases: RegressionCases) -> Flags:
    assert cases.interval is not None
    return (cases.interval[:, 0] <= cases.label) & (cases.label <= cases.interval[:, 1])


def is_within_tolerance(cases: RegressionCases) -> Flags:
    return cases.is_tolerated(cases.size, label_size(cases))


REGRESSION_METRICS = (
    Metric(
        "weight",
        _("Total weight"),
        _("The sum of the sampling weights."),
        better=None,
        range=NOT_NEGATIVE,
        unit="count",
        tasks=("regression", "graded"),
        has_interval=False,
        is_total=True,
    ),
    Mean(
        "mae",
        _("Mean absolute error"),
        _("The average size of an error."),
        "Σ abs(p − y) / N",
        plain_name=_("Average error"),
        amount=error_size,
        needs_light_tail=False,
    ),
    Mean(
        "rmse",
        _("Root mean squared error"),
        _("An average in which large errors count for more."),
        "√(Σ (p − y)² / N)",
        plain_name=_("Average error, with large ones counting more"),
        amount=squared_error,
        then=np.sqrt,
    ),
    OfMeans(
        "r2",
        _("R²"),
        _("The share of variation explained. Always predicting the mean is 0; perfect is 1."),
        "1 − Σ (p − y)² / Σ (y − ȳ)²",
        plain_name=_("Variation explained, where 1 is all of it"),
        means_of=(squared_error, squared_label_deviation),
        compute=lambda unexplained, variation: 1 - unexplained / variation,
        interval="log of 1 - value",
        better="higher",
        range=(-np.inf, 1.0),
        undefined="constant-label",
    ),
    Mean(
        "bias",
        _("Bias"),
        _("Predicted minus actual, on average. Above 0, the model runs high."),
        "Σ (p − y) / N",
        plain_name=_("Predicted minus actual, on average"),
        amount=signed_error,
        better=None,
        range=ANY_NUMBER,
        needs_light_tail=False,
    ),
    Quantile(
        "median_ae",
        _("Median absolute error"),
        _("Half of the errors are no larger than this."),
        plain_name=_("Error that half of {cases} stay within"),
        amount=error_size,
        level=0.5,
    ),
    Largest("max_error", _("Largest error"), _("The largest error in this data."), amount=error_size),
    Mean(
        "mape",
        _("Mean percentage error (MAPE)"),
        _("Each error's size as a share of its actual value, averaged."),
        "Σ abs((p − y) / y) / N",
        plain_name=_("Average error, as a share of the actual value"),
        amount=relative_error,
        unit="share",
        undefined="zero-label",
    ),
    OfMeans(
        "wape",
        _("Weighted percentage error (WAPE)"),
        _("All errors together, as a share of all actual values."),
        "Σ abs(p − y) / Σ abs(y)",
        plain_name=_("Total error, as a share of the actual total"),
        means_of=(error_size, label_size),
        compute=np.divide,
        interval="ratio",
        range=NOT_NEGATIVE,
        unit="share",
        undefined="only-zero-labels",
        needs_light_tail=False,
    ),
    ShareOf(
        "within_tolerance",
        _("Within tolerance"),
        _("The share of errors no larger than the tolerance."),
        plain_name=_("Share of {cases} within tolerance"),
        amount=is_within_tolerance,
        needs="tolerance",
    ),
    ShareOf(
        "interval_coverage",
        _("Range coverage"),
        _("The share of actual values inside the model's predicted range."),
        plain_name=_("Share of {cases} inside their predicted range"),
        amount=is_in_range,
        needs="data.interval",
    ),
    Mean(
        "interval_width",
        _("Range width"),
        _("The average width of the model's predicted range."),
        plain_name=_("Average width of the predicted range"),
        amount=range_width,
        needs="data.interval",
        needs_label=False,
        needs_light_tail=False,
    ),
)
