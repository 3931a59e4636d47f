"""One metric with its intervals, over periods or versions."""

from collections.abc import Sequence

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate

_MOST_TICKS = 6


def trend_plot(
    key: str,
    named: Sequence[tuple[str, Estimate]],
    words: Wording,
    size: tuple[int, int],
    level: float | None = None,
) -> Plot:
    ticks = [(n, name) for n, (name, _each) in enumerate(named)][:: -(-len(named) // _MOST_TICKS)]
    margin = max(0.5, len(named) / 25)
    x = Axis(-margin, len(named) - 1 + margin, names=ticks)
    return Plot(words, x, Axis.around(key, [each for _name, each in named], level), size)
