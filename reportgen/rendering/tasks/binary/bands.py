"""The decision bands between thresholds, and the tenths of the cases by score."""

from itertools import accumulate, pairwise

from reportgen.rendering.cells import (
    bare_cell,
    figure_cell,
    text_cell,
)
from reportgen.rendering.document import (
    Cell,
    Row,
    Table,
)
from reportgen.rendering.words.scaled_counts import ScaledCounts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of


def bands_sentence(counted: ScaledCounts, words: Wording) -> str:
    """Say how many cases fall in each band, scaled like the other counts of page 1."""
    bands = words.report.bands
    if not bands or value_of(bands[0].figures, "rows") is None:
        return ""
    # Rounding the running totals makes the bands add up to the base, and to the number of flags on page 1.
    totals = accumulate(value_of(band.figures, "flag_rate") or 0.0 for band in bands)
    tp, _fn, fp, _tn = counted.models[0]
    ends = (
        tp + fp if band.name == words.report.operating else round(total * counted.base, counted.decimals)
        for band, total in zip(bands, totals, strict=True)
    )
    edges = list(accumulate(ends, max, initial=0.0))
    counts = counted.shown(words, *(end - start for start, end in pairwise(edges)))
    parts = [
        words.say("{count} in “{name}”", count=count, name=short_name(band.name, 24))
        for band, count in zip(bands, counts, strict=True)
    ]
    return words.say("By band, there are {parts}.", parts=words.language.listed(parts))


def bands_table(words: Wording) -> Table | None:
    say, bands = words.say, words.report.bands
    if not bands or value_of(bands[0].figures, "rows") is None:
        return None
    rows = [
        Row(
            [
                text_cell(short_name(band.name, 32)),
                *(bare_cell(words, key, band.figures[key]) for key in ("rows", "positives")),
                *(
                    figure_cell(words, key, band.figures[key])
                    for key in ("prevalence", "flag_rate", "recall")
                ),
            ]
        )
        for band in bands
    ]
    title = say(
        "The band “{name}” holds {cases} of the cases and {caught} of the {positives}",
        name=short_name(bands[0].name, 24),
        cases=words.figure("flag_rate", value_of(bands[0].figures, "flag_rate")),
        caught=words.figure("recall", value_of(bands[0].figures, "recall")),
        positives=words.positives,
    )
    head = [say("Band"), words.metric("rows"), words.metric("positives"), say("True rate")]
    head += [say("Share of all cases"), say("Share of all positives")]
    return Table(title, head, rows, say("Each case is in one band alone."), inline=True)


def score_bands_table(words: Wording) -> Table | None:
    say, bands = words.say, words.report.score_bands[::-1]
    positives, cases = sum(each.positives for each in bands), sum(each.cases for each in bands)
    if len(bands) < 2 or not 0 < positives < cases:
        return None
    rows, caught, flagged = [], 0.0, 0.0
    for band in bands:
        caught, flagged = caught + band.positives, flagged + band.cases
        low, high = words.score(band.low), words.score(band.high)
        cells = [
            text_cell(low if low == high else say("{low} to {high}", low=low, high=high)),
            Cell(words.count(band.cases)),
            Cell(words.count(band.positives)),
            figure_cell(words, "prevalence", band.observed),
            *(Cell(words.share(share)) for share in (flagged / cases, caught / positives)),
        ]
        rows.append(Row(cells))
    title = say(
        "The first {cases} of cases by score hold {caught} of the {positives}",
        cases=words.share(bands[0].cases / cases, 0),
        caught=words.share(bands[0].positives / positives),
        positives=words.positives,
    )
    head = [say("Score"), words.metric("rows"), words.metric("positives"), say("True rate")]
    head += [say("Cases so far"), say("Positives so far")]
    note = say("The Gini coefficient is {gini}, and KS {ks}.", gini=words.shown("gini"), ks=words.shown("ks"))
    return Table(title, head, rows, note, inline=True)
