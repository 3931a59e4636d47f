"""How many decimals suit a team's own metric, whose unit and size nothing states."""

from math import floor, log10

from reportgen.report.judgements import figures_at
from reportgen.report.model import Report


def amount_decimals(key: str, report: Report) -> int:
    """Return enough decimals for three digits of the metric, and for one of its interval's width."""
    signed = [report.recheck.signed.results] if report.recheck else []
    sides = (report.candidate, *report.candidate.classes.values(), *signed)
    found = [each for side in sides if (each := figures_at(side, report.operating).get(key))]
    size = max((abs(end or 0.0) for each in found for end in (each.value, each.low, each.high)), default=0.0)
    width = max(((each.high or 0.0) - (each.low or 0.0) for each in found), default=0.0)
    for_size = 2 - floor(log10(size or 1.0))
    for_width = min(-floor(log10(width)), for_size + 3) if width > 0 else 0
    return max(0, for_size, for_width)
