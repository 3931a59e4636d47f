"""Whether a score of 0.8 means 80%."""

import numpy as np

from reportgen.rendering.charts.curves import counts, has_both_classes, prevalence_of
from reportgen.rendering.charts.plot import WIDE, Axis, Plot
from reportgen.rendering.exhibits import Chart
from reportgen.rendering.sections.marked_thresholds import marked_points
from reportgen.rendering.words.conclusions import calibration_conclusion
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Calibration, Curve
from reportgen.stats import catalogue
from reportgen.stats.metric import Counts

_DECISION_RANGE = 0.95


def calibration(words: Wording) -> dict[str, object] | None:
    report, say = words.report, words.say
    if (found := report.calibration) is None:
        return None
    totals = {
        "expected": words.count(round(found.expected, 0 if found.expected >= 10 else 4)),
        "observed": words.count(found.observed),
    }
    in_all = say(words.task.chances.totals, **totals)
    curve = report.curve
    return {
        "lead": words.sentences(calibration_conclusion(words), in_all),
        "charts": [_reliability(found, words), _distribution(found, words)],
        "decision_curve": _decision_curve(curve, words) if curve and has_both_classes(curve) else None,
    }


def _reliability(found: Calibration, words: Wording) -> Chart:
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
    return plot.chart(title, say(words.task.chances.axis), say("How often it came true"))


def _distribution(found: Calibration, words: Wording) -> Chart:
    say, chances = words.say, words.task.chances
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


def _decision_curve(curve: Curve, words: Wording) -> Chart | None:
    say, is_logit = words.say, words.report.data.scale == "logit"
    chance = np.array(curve.threshold)
    if is_logit:
        chance = (1 + np.tanh(chance / 2)) / 2
    if (usable := (chance >= 0) & (chance <= _DECISION_RANGE)).sum() < 2:
        return None
    chance = chance[usable]
    odds = chance / (1 - chance)
    tp, fp, fn, tn = (cell[usable] for cell in counts(curve)[:4])
    model = catalogue.net_benefit.value(Counts(tp, fp, fn, tn, odds=odds))
    everyone = np.full_like(odds, curve.positives), np.full_like(odds, curve.negatives), 0 * odds, 0 * odds
    flag_all = catalogue.net_benefit.value(Counts(*everyone, odds=odds))
    top = prevalence_of(curve)
    plot = Plot(words, Axis(percent=False), Axis(-0.25 * top, 1.1 * top, percent=False), (WIDE[0], 110))
    plot.line(chance, model, "main", say("This model"))
    plot.line(chance, flag_all, "second", say("Flagging everything"))
    plot.level(0, say("Flagging nothing"))
    if not is_logit:
        plot.points(marked_points(words.report, "threshold", "net_benefit"))
    # Far below the prevalence, every model flags everything.
    telling = chance >= min(0.01, top / 2)
    judged, ahead = chance[telling], (model > np.maximum(flag_all, 0))[telling]
    if ahead.size and ahead.all():
        title = say(
            "Decision curve: the model beats flagging everything or nothing from {low} to {high}",
            low=words.score(float(f"{judged.min():.2g}")),
            high=words.score(float(f"{judged.max():.2g}")),
        )
    elif ahead.any():
        title = say("Decision curve: the model beats flagging everything or nothing where its line is on top")
    else:
        title = say("Decision curve: the model does no better than flagging everything or nothing")
    note = say(
        "A threshold of 0.2 says that one catch is worth four false alarms. Net benefit counts them so."
    )
    return plot.chart(title, say("Threshold, as a chance"), words.metric("net_benefit"), note)
