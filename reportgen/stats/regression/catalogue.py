"""Regression's part of the catalogue. An error is the prediction p less the label y."""

from functools import partial

import numpy as np

from reportgen.resources import translatable as _
from reportgen.stats.metric import Metric

_size = partial(Metric, better="lower", range=(0.0, np.inf), unit="label", undefined="too-few-cases")

OF_NUMBERS = (
    Metric(
        "weight",
        _("Total weight"),
        _("The sum of the sampling weights."),
        better=None,
        range=(0.0, np.inf),
        unit="count",
    ),
    _size("mae", _("Mean absolute error"), _("The average size of an error."), "Σ abs(p − y) / N"),
    _size(
        "rmse",
        _("Root mean squared error"),
        _("An average in which large errors count for more."),
        "√(Σ (p − y)² / N)",
    ),
    Metric(
        "r2",
        _("R²"),
        _("The share of variation explained. Always predicting the mean is 0; perfect is 1."),
        "1 − Σ (p − y)² / Σ (y − ȳ)²",
        range=(-np.inf, 1.0),
        unit="number",
        undefined="constant-label",
    ),
    _size(
        "bias",
        _("Bias"),
        _("Predicted minus actual, on average. Above 0, the model runs high."),
        "Σ (p − y) / N",
        better=None,
        range=(-np.inf, np.inf),
    ),
    _size("median_ae", _("Median absolute error"), _("Half of the errors are no larger than this.")),
    _size("max_error", _("Largest error"), _("The largest error in this data."), is_bare=True),
    _size(
        "mape",
        _("Mean percentage error (MAPE)"),
        _("Each error's size as a share of its actual value, averaged."),
        "Σ abs((p − y) / y) / N",
        unit="share",
        undefined="zero-label",
    ),
    _size(
        "wape",
        _("Weighted percentage error (WAPE)"),
        _("All errors together, as a share of all actual values."),
        "Σ abs(p − y) / Σ abs(y)",
        unit="share",
        undefined="only-zero-labels",
    ),
    Metric("within_tolerance", _("Within tolerance"), _("The share of errors no larger than the tolerance.")),
    Metric(
        "interval_coverage",
        _("Range coverage"),
        _("The share of actual values inside the model's predicted range."),
    ),
    _size("interval_width", _("Range width"), _("The average width of the model's predicted range.")),
)
