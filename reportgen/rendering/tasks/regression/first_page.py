"""How far off the model is, and in which direction, as page 1 says it."""

from dataclasses import replace

from reportgen.rendering.cells import (
    key_figure,
    with_champion,
)
from reportgen.rendering.document import (
    Entry,
    KeyFigure,
)
from reportgen.rendering.sections.first_page import Highlights
from reportgen.rendering.tasks.regression.amounts import details_of, in_unit, tolerance_of, tolerance_text
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import against_champion, lean_of, value_of
from reportgen.resources import translatable as _

_LEAN_NAMES = {
    "high": _("Predicts too high, on average"),
    "low": _("Predicts too low, on average"),
    None: _("Not clearly high or low"),
}
_LEAN_SENTENCES = {
    "high": _("It runs high, by {bias} on average."),
    "low": _("It runs low, by {bias} on average."),
    None: _("It is not shown to run high or low."),
}


def outcome_sentence(words: Wording) -> str:
    say, bias, tolerance = words.say, words.figures["bias"], tolerance_of(words)
    return words.sentences(
        say("The model is off by {error} on average.", error=in_unit(words.value("mae"), words)),
        say(_LEAN_SENTENCES[lean_of(bias)], bias=in_unit(abs(bias.value or 0.0), words)),
        tolerance
        and say(
            "{share} of {cases} are within {tolerance}.",
            share=words.shown("within_tolerance"),
            cases=words.cases,
            tolerance=tolerance_text(tolerance, words),
        ),
    )


def highlights(words: Wording) -> Highlights:
    say, tolerance = words.say, tolerance_of(words)
    lead = say(
        "The actual value averages {mean} across these {cases}. The model's predictions:",
        mean=in_unit(details_of(words).label_mean, words),
        cases=words.cases,
    )
    size = replace(key_figure("mae", words), name=say("Average error"), meaning=words.unit)
    third, facts = (
        replace(key_figure("median_ae", words), name=say("Half are within"), meaning=words.unit),
        [],
    )
    if tolerance is not None:
        allowed = tolerance_text(tolerance, words)
        name, meaning = say("Within {tolerance}", tolerance=allowed), say("of {cases}", cases=words.cases)
        third = replace(key_figure("within_tolerance", words), name=name, meaning=meaning)
        facts = [Entry(say("Tolerance"), allowed)]
    return Highlights(
        lead, [size, _bias_figure(words), third], _baseline_and_worst(words), facts, say("How far off it is")
    )


def _bias_figure(words: Wording) -> KeyFigure:
    """Return the bias as a large number.

    Neither sign is the better one, so the champion's bias is only quoted.
    """
    figure = KeyFigure(
        words.say(_LEAN_NAMES[lean_of(words.figures["bias"])]), words.shown("bias"), words.unit
    )
    contrast = against_champion(words.report, "bias", None)
    return with_champion(figure, words.figure("bias", contrast.theirs), None, words) if contrast else figure


def _baseline_and_worst(words: Wording) -> str:
    """Say how far off a fixed guess would be, and how bad the worst cases are."""
    details = details_of(words)
    guess = words.say(
        "With no model, the best fixed guess ({guess}) would be off by {error} on average.",
        guess=in_unit(details.label_median, words),
        error=in_unit(value_of(words.report.baselines["median"], "mae"), words),
    )
    if not (tails := [tail for tail in details.tails if 0.01 <= tail.share <= 0.1 and tail.error]):
        return words.sentences(guess, largest_error(words))
    worst = words.say(
        "For the worst {share} of {cases}, the model is off by {error} or more.",
        share=words.share(tails[-1].share, 0),
        cases=words.cases,
        error=in_unit(tails[-1].error, words),
    )
    return words.sentences(guess, worst)


def largest_error(words: Wording) -> str:
    return words.say("The model's largest error is {error}.", error=in_unit(words.value("max_error"), words))
