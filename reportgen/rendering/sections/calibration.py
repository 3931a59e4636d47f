"""Whether a score of 0.8 means 80%."""

import numpy as np

from reportgen.rendering.axes import Axis
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.exhibits import Chart
from reportgen.rendering.words.conclusions import calibration_conclusion
from reportgen.rendering.words.task_view import ChanceWords
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Calibration


def calibration(words: Wording) -> dict[str, object] | None:
    say, found, chances = words.say, words.report.calibration, words.task.chances
    if found is None or chances is None:
        return None
    totals = {
        "expected": words.count(round(found.expected, 0 if found.expected >= 10 else 4)),
        "observed": words.count(found.observed),
    }
    in_all = say(chances.totals, **totals)
    return {
        "lead": words.sentences(calibration_conclusion(words), in_all),
        "charts": [_reliability(found, chances, words), _distribution(found, chances, words)],
    }


def _reliability(found: Calibration, chances: ChanceWords, words: Wording) -> Chart:
    say, plot = words.say, Plot(words, Axis(), Axis())
    plot.intervals(
        [each.expected for each in found.bins], [each.observed for each in found.bins], say("Observed")
    )
    plot.line([0, 1], [0, 1], "reference", say("Perfect"))
    ratio, interval = words.figure("lift", found.ratio.value, 2), words.interval("lift", found.ratio, 2)
    title = say("Observed is {ratio} times expected", ratio=ratio)
    if found.ratio.value is None:
        title = say("Observed against expected")
    elif interval:
        title = say("Observed is {ratio} times expected ({interval})", ratio=ratio, interval=interval)
    return plot.chart(title, say(chances.axis), say("How often it came true"))


def _distribution(found: Calibration, chances: ChanceWords, words: Wording) -> Chart:
    say = words.say
    by_class = np.array([(each.positives, each.negatives) for each in found.bins])
    totals = by_class.sum(axis=0)
    shares = by_class / np.where(totals > 0, totals, 1)
    middles = np.array([(each.low + each.high) / 2 for each in found.bins])
    plot = Plot(words, Axis(), Axis(0, min(1, shares.max() * 1.1)))
    plot.bars(middles - 0.021, shares[:, 1], 0.04, "third", say(chances.did_not))
    plot.bars(middles + 0.021, shares[:, 0], 0.04, "main", say(chances.came_true))
    high = shares[middles > 0.5].sum(axis=0)
    values = {
        key: words.figure("recall", share if total else None)
        for key, share, total in zip(("first", "second"), high, totals, strict=True)
    }
    return plot.chart(say(chances.spread, **values), say(chances.axis), say("Share of each kind"))
