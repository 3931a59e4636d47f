"""Net benefit, for each weight that a reader might give a catch against a false alarm."""

import numpy as np

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import counts, prevalence_of
from reportgen.rendering.charts.plot import WIDE, Plot
from reportgen.rendering.sections.marked_thresholds import marked_points
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Curve
from reportgen.stats import catalogue
from reportgen.stats.metric import Counts

_DECISION_RANGE = 0.95


def decision_curve(curve: Curve, words: Wording) -> Chart | None:
    say, is_logit = words.say, words.report.data.scale == "logit"
    chance = np.array(curve.threshold)
    if is_logit:
        chance = (1 + np.tanh(chance / 2)) / 2
    if words.flags_low_scores:
        chance = 1 - chance
    if (usable := (chance >= 0) & (chance <= _DECISION_RANGE)).sum() < 2:
        return None
    chance = chance[usable]
    odds = chance / (1 - chance)
    tp, fp, fn, tn = (cell[usable] for cell in counts(curve)[:4])
    model = catalogue.net_benefit.value(Counts(tp, fp, fn, tn, odds=odds))
    everyone = np.full_like(odds, curve.positives), np.full_like(odds, curve.negatives), 0 * odds, 0 * odds
    flag_all = catalogue.net_benefit.value(Counts(*everyone, odds=odds))
    top = prevalence_of(curve)
    plot = Plot(words, Axis(percent=False), Axis(-0.25 * top, 1.1 * top, percent=False), WIDE)
    plot.line(chance, model, "main", say("This model"))
    plot.line(chance, flag_all, "second", say("Flagging everything"))
    plot.level(0, say("Flagging nothing"))
    if not (is_logit or words.flags_low_scores):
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
        "A threshold of {chance} says that one catch is worth four false alarms. Net benefit counts them so.",
        chance=words.score(0.2),
    )
    return plot.chart(title, say("Threshold, as a chance"), words.metric("net_benefit"), note)
