"""The counts of page 1: scaled to a round number of cases, so that they add up and hide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

from reportgen.rendering.words.wording import Wording, value_of

_USUAL_BASE = 10_000
_SMALLEST_BASE = 1_000


@dataclass(frozen=True)
class Outcome:
    base: int
    is_actual: bool
    """The counts are those of the test data itself."""
    counts: tuple[float, ...]
    """Binary: caught, false alarms, missed, rightly cleared. Multiclass: right, wrong."""
    decimals: int


def outcome(words: Wording) -> Outcome | None:
    """None if no case is decided, for want of a threshold."""
    report = words.report
    if report.multiclass:
        cells = report.multiclass.confusions
        counts = [
            sum(cell.count for cell in cells if cell.actual == cell.predicted),
            sum(cell.count for cell in cells if cell.actual != cell.predicted),
        ]
    else:
        found = [value_of(words.figures, key) for key in ("tp", "fp", "fn", "tn")]
        if None in found:
            return None
        counts = [count or 0.0 for count in found]
    base = report.settings.report.per.count or _round_base(counts, report.data.weighted)
    if base is None:
        return Outcome(round(sum(counts)), True, tuple(counts), 0)
    return scaled(counts, base)


def scaled(counts: Sequence[float], base: int) -> Outcome:
    """Rounded by largest remainder, with decimals if a count would otherwise be off by over a tenth."""
    decimals = 0
    while True:
        units = base * 10**decimals
        exact = [count / sum(counts) * units for count in counts]
        rounded = [floor(share) for share in exact]
        by_remainder = sorted(range(len(exact)), key=lambda n: rounded[n] - exact[n])
        for position in by_remainder[: units - sum(rounded)]:
            rounded[position] += 1
        if all(abs(shown - count) <= count / 10 for shown, count in zip(rounded, exact, strict=True)):
            return Outcome(base, False, tuple(shown / 10**decimals for shown in rounded), decimals)
        decimals += 1


def _round_base(counts: Sequence[float], weighted: bool) -> int | None:
    """A power of ten at which the rarest outcome shows; None where the real counts say it better."""
    total = sum(counts)
    rarest = min(count for count in counts if count) / total
    base = _USUAL_BASE if weighted or total >= _USUAL_BASE else _SMALLEST_BASE
    while base * rarest < 10 and base < 10**9:
        base *= 10
    return base if weighted or base <= total else None
