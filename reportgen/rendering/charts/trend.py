"""One metric with its intervals, over periods or versions."""

from collections.abc import Sequence

from reportgen.rendering.charts.plot import Axis, Plot
from reportgen.rendering.exhibits import span_of
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.stats.catalogue import split_key

_MOST_TICKS = 8


def trend_plot(
    key: str,
    named: Sequence[tuple[str, Estimate]],
    words: Wording,
    size: tuple[int, int],
    level: float | None = None,
) -> Plot:
    metric, (low, high) = split_key(key)[0], span_of([each for _name, each in named], level)
    ticks = [(n, name) for n, (name, _each) in enumerate(named)][:: -(-len(named) // _MOST_TICKS)]
    margin = max(0.5, len(named) / 40)
    x = Axis(-margin, len(named) - 1 + margin, ticks=ticks)
    return Plot(
        words, x, Axis(max(low, metric.range[0]), min(high, metric.range[1]), metric.unit == "share"), size
    )
