"""What a regression's report adds when its rows have dates."""

from datetime import datetime

from reportgen.report.figures import Estimate, Figures, Part
from reportgen.stats.forecast_accuracy import Reading


class Stretch(Part):
    """A run of time that holds at least ten cases. Its moments are rounded down to the day or the minute."""

    first: datetime
    middle: datetime
    """The moment of the middle case, where a chart draws the stretch."""
    last: datetime
    cases: int
    actual: float
    predicted: float
    """The weighted mean of the predictions, as `actual` is that of the labels."""


class Naive(Part):
    """The model against repeating the last actual value, both on every row of one series but the first."""

    cases: int
    model_error: float
    naive_error: float
    """The mean absolute error of repeating the last value. It is above zero."""
    reading: Reading
    """How the model compares, by a test that allows for errors that run in streaks."""

    @property
    def ratio(self) -> float:
        return self.model_error / self.naive_error

    @property
    def figures(self) -> Figures:
        """The figures by their keys in `metrics.csv`."""
        return {
            "rows": Estimate(self.cases),
            "mae": Estimate(self.naive_error),
            "mae_candidate": Estimate(self.model_error),
            "mae_ratio": Estimate(self.ratio),
        }


class Forecast(Part):
    """Actual and predicted values over time."""

    stretches: tuple[Stretch, ...] = ()
    """Up to 120 runs of time, earliest first. There are none if the cases are too few for a chart."""
    undated: int = 0
    """The cases that have no date, and so are in no stretch."""
    naive: Naive | None = None
    """It is set only if the rows are one series."""
