"""The counts of page 1, scaled to a round number of cases so that they add up and hide no error."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, value_of
from reportgen.report.model import Report
from reportgen.resources import translatable as _

_USUAL_BASE = 10_000
_SMALLEST_BASE = 1_000


Pairs = Sequence[tuple[float, float]]
"""One model's counts, in pairs such as caught and missed. Each pair has the same total for every model."""


@dataclass(frozen=True)
class ScaledCounts:
    base: int
    is_actual: bool
    """Whether the counts are those of the test data itself, and not scaled."""
    models: Sequence[Sequence[float]]
    """Each model's counts, with its pairs laid end to end."""
    decimals: int
    factor: float = 1.0
    """Multiplying a sum over the test data by this gives the sum over `base` cases."""

    def note(self, words: Wording) -> str:
        sentence = _(
            "Counts and costs from here on are of the whole test; page 1 scales them to {base:count} {cases}."
        )
        return "" if self.is_actual else words.say(sentence, base=self.base, cases=words.cases)

    def of_all(self, words: Wording) -> str:
        if self.is_actual:
            return words.say("Of the {base:count} {cases} tested", base=self.base, cases=words.cases)
        return words.say("Of every {base:count} {cases}", base=self.base, cases=words.cases)

    def shown(self, words: Wording, *counts: float) -> list[str]:
        return [words.language.number(count, self.decimals) for count in counts]


def confusion_counts(report: Report) -> list[Pairs]:
    """Return `[(tp, fn), (fp, tn)]` for this model and then the champion, as far as they make decisions."""
    models: list[Pairs] = []
    for side in (report.candidate, *([report.comparison.champion] if report.comparison else [])):
        figures = figures_at(side, report.operating)
        if value_of(figures, "tp") is None:
            break
        tp, fn, fp, tn = (value_of(figures, key) or 0.0 for key in ("tp", "fn", "fp", "tn"))
        models.append([(tp, fn), (fp, tn)])
    return models


def scaled_counts(models: Sequence[Pairs], words: Wording) -> ScaledCounts:
    report, counts = words.report, [[count for pair in pairs for count in pair] for pairs in models]
    base = report.settings.report.per.count or _round_base(counts[0], report.data.weighted)
    return ScaledCounts(round(sum(counts[0])), True, counts, 0) if base is None else scaled(models, base)


def scaled(models: Sequence[Pairs], base: int) -> ScaledCounts:
    """Scale the counts to `base` cases, with decimals if rounding would change one by more than a tenth."""
    total, decimals = sum(map(sum, models[0])), 0
    while True:
        units = base * 10**decimals
        exact = [[count / total * units for pair in pairs for count in pair] for pairs in models]
        # Each pair's total is rounded only once, so that every model is seen to face the same cases.
        edges = [round(edge / total * units) for edge in accumulate(map(sum, models[0]), initial=0.0)]
        rounded = [_split(counts, edges) for counts in exact]
        both = zip(chain(*rounded), chain(*exact), strict=True)
        if all(abs(shown - count) <= count / 10 for shown, count in both):
            scaled_back = [[n / 10**decimals for n in counts] for counts in rounded]
            return ScaledCounts(base, False, scaled_back, decimals, base / total)
        decimals += 1


def _split(exact: list[float], edges: list[int]) -> list[int]:
    """Round the smaller count of each pair, and give the larger one the rest of the pair's total."""
    rounded = []
    for first, second, (start, end) in zip(exact[::2], exact[1::2], pairwise(edges), strict=True):
        smaller = round(min(first, second))
        rounded += [smaller, end - start - smaller][:: 1 if first <= second else -1]
    return rounded


def _round_base(counts: Sequence[float], weighted: bool) -> int | None:
    """Return a power of ten at which the rarest outcome shows, or None if the real counts are clearer."""
    total = sum(counts)
    rarest = min(count for count in counts if count) / total
    base = _USUAL_BASE if weighted or total >= _USUAL_BASE else _SMALLEST_BASE
    while base * rarest < 10 and base < 10**9:
        base *= 10
    return base if weighted or base <= total else None
