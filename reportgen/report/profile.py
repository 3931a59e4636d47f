"""How the cases were spread, which is all that a recheck needs of the rows."""

from reportgen.report.figures import Part


class Histogram(Part):
    """One output of the model: a score, a predicted number or a predicted class."""

    name: str = ""
    """The label, if the model gives one such output for each."""
    edges: tuple[float, ...]
    """Rising. An edge belongs to the bin above it."""
    shares: tuple[float, ...]
    """Weighted, and one more than the edges."""
    classes: tuple[str, ...] = ()
    """What the bins stand for, if the output is a predicted class."""


class Profile(Part):
    size: float
    """The number of independent cases of equal weight that the rows are at least worth."""
    outputs: tuple[Histogram, ...]
    groups: dict[str, dict[str, float]] = {}
    """Each group's weighted share, by slice. Periods are left out."""
