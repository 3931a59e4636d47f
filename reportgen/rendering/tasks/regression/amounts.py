"""Amounts in the user's unit, as they stand in a sentence."""

from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Regression
from reportgen.settings.criteria import Tolerance


def details_of(words: Wording) -> Regression:
    assert words.report.regression is not None
    return words.report.regression


def with_unit(amount: str, words: Wording) -> str:
    return words.say("{amount} {unit}", amount=amount, unit=words.unit) if words.unit else amount


def in_unit(value: float | None, words: Wording, key: str = "mae") -> str:
    return with_unit(words.figure(key, value), words)


def titled(name: str, words: Wording) -> str:
    """Add the unit to the title of an axis or a column."""
    return words.say("{metric} ({currency})", metric=name, currency=words.unit) if words.unit else name


def tolerance_of(words: Wording) -> Tolerance | None:
    given = words.report.settings.tolerance
    return None if given is None else Tolerance.of(given)


def tolerance_text(tolerance: Tolerance, words: Wording) -> str:
    if tolerance.is_relative:
        return words.say("{share} of the actual value", share=words.limit("mape", tolerance.amount))
    return with_unit(
        words.figure("mae", tolerance.amount, words.exact_decimals("mae", tolerance.amount)), words
    )
