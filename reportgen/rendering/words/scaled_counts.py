"""The counts of page 1: scaled to a round number of cases, so that they add up and hide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor

from reportgen.rendering.words.wording import Wording

_USUAL_BASE = 10_000
_SMALLEST_BASE = 1_000


@dataclass(frozen=True)
class Outcome:
    base: int
    is_actual: bool
    """The counts are those of the test data itself."""
    counts: tuple[float, ...]
    decimals: int

    def of_all(self, words: Wording) -> str:
        if self.is_actual:
            return words.say("Of the {base:count} {cases} tested", base=self.base, cases=words.cases)
        return words.say("Of every {base:count} {cases}", base=self.base, cases=words.cases)

    def shown(self, words: Wording, *counts: float) -> list[str]:
        return [words.language.number(count, self.decimals) for count in counts]


def outcome(counts: Sequence[float], words: Wording) -> Outcome:
    report = words.report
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
