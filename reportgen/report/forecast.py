"""What a regression's report adds when its rows have dates."""

from reportgen.report.figures import Part


class Forecast(Part):
    """Actual and predicted values over time."""
