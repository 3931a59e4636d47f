"""What falls in each band, so that nobody subtracts one threshold's counts from another's."""

from itertools import accumulate, pairwise

from reportgen.rendering.exhibits import Row, Table, bare_cell, figure_cell, text_cell
from reportgen.rendering.words.scaled_counts import Outcome
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of


def bands_sentence(counted: Outcome, words: Wording) -> str:
    """On the base of page 1."""
    bands = words.report.bands
    if not bands or value_of(bands[0].figures, "rows") is None:
        return ""
    # Running totals are rounded, so that the bands add up to the base, and to the flags said above.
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
