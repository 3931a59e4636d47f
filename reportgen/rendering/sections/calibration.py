"""Whether a score of 0.8 means 80%."""

import numpy as np

from reportgen.rendering.charts.curves import counts, has_both_classes
from reportgen.rendering.charts.plot import WIDE, Axis, plotting
from reportgen.rendering.exhibits import Chart, Key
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
    if report.multiclass:
        in_all = say(
            "In all, the scores promise {expected} right answers, and there were {observed}.", **totals
        )
    else:
        in_all = say("In all, the scores promise {expected} positives, and there were {observed}.", **totals)
    curve = report.curve
    return {
        "lead": words.sentences(calibration_conclusion(words), in_all),
        "charts": [_reliability(found, words), _distribution(found, words)],
        "decision_curve": _decision_curve(curve, words) if curve and has_both_classes(curve) else None,
    }


def _score_title(words: Wording) -> str:
    return (
        words.say("Chance given to the chosen class")
        if words.report.multiclass
        else words.say("Chance given by the model")
    )


def _reliability(found: Calibration, words: Wording) -> Chart:
    say = words.say
    with plotting(words.language, words.colours, Axis(), Axis()) as plot:
        plot.line([0, 1], [0, 1], "reference")
        plot.intervals([each.expected for each in found.bins], [each.observed for each in found.bins])
        svg = plot.svg()
    ratio, interval = words.figure("lift", found.ratio.value, 2), words.interval("lift", found.ratio, 2)
    title = say("Observed is {ratio} times expected", ratio=ratio)
    if found.ratio.value is None:
        title = say("Observed against expected")
    elif interval:
        title = say("Observed is {ratio} times expected ({interval})", ratio=ratio, interval=interval)
    legend = [
        Key("dot", say("Observed")),
        Key("range", say("95% interval")),
        Key("reference", say("Perfect")),
    ]
    return Chart(title, _score_title(words), say("How often it came true"), svg, legend)


def _distribution(found: Calibration, words: Wording) -> Chart:
    say, multiclass = words.say, words.report.multiclass is not None
    by_class = np.array([(each.positives, each.negatives) for each in found.bins])
    totals = by_class.sum(axis=0)
    shares = by_class / np.where(totals > 0, totals, 1)
    middles = np.array([(each.low + each.high) / 2 for each in found.bins])
    with plotting(words.language, words.colours, Axis(), Axis(0, min(1, shares.max() * 1.1))) as plot:
        plot.bars(list(middles + 0.021), list(shares[:, 0]), 0.04, "main")
        plot.bars(list(middles - 0.021), list(shares[:, 1]), 0.04, "third")
        svg = plot.svg()
    high = shares[middles > 0.5].sum(axis=0)
    values = {
        key: words.figure("recall", share if total else None)
        for key, share, total in zip(("first", "second"), high, totals, strict=True)
    }
    if multiclass:
        title = say("{first} of right answers and {second} of wrong ones score 50% or more", **values)
        legend = [Key("third block", say("Wrong answers")), Key("main block", say("Right answers"))]
    else:
        title = say("{first} of positives and {second} of negatives score 50% or more", **values)
        legend = [Key("third block", say("Negatives")), Key("main block", say("Positives"))]
    return Chart(title, _score_title(words), say("Share of each kind"), svg, legend)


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
    top = curve.positives / (curve.positives + curve.negatives)
    y = Axis(-0.25 * top, 1.1 * top, percent=False)
    with plotting(words.language, words.colours, Axis(percent=False), y, (WIDE[0], 110)) as plot:
        plot.level(0)
        plot.line(chance, flag_all, "second")
        plot.line(chance, model, "main")
        if not is_logit:
            plot.points(marked_points(words.report, "threshold", "net_benefit"))
        svg = plot.svg()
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
    legend = [
        Key("main", say("This model")),
        Key("second", say("Flagging everything")),
        Key("reference", say("Flagging nothing")),
    ]
    note = say(
        "A threshold of 0.2 says that one catch is worth four false alarms. Net benefit counts them so."
    )
    return Chart(title, say("Threshold, as a chance"), words.metric("net_benefit"), svg, legend, note)
