"""Amounts and titles in the unit of a regression's label."""

from reportgen.rendering.words.wording import Wording


def with_unit(amount: str, words: Wording) -> str:
    return words.say("{amount} {unit}", amount=amount, unit=words.unit) if words.unit else amount


def in_unit(value: float | None, words: Wording, key: str = "mae") -> str:
    return with_unit(words.figure(key, value), words)


def titled(name: str, words: Wording) -> str:
    """Add the unit to the title of an axis or a column."""
    return words.say("{metric} ({currency})", metric=name, currency=words.unit) if words.unit else name
