"""The table that lenders look for: each tenth of the cases by score, and what it captures."""

from reportgen.rendering.exhibits import Cell, Row, Table, figure_cell, text_cell
from reportgen.rendering.words.wording import Wording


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
