"""The section on errors: their size and direction, the worst of them, and the fixed guesses to beat."""

from reportgen.rendering.exhibits import Cell, Exhibit, Row, Section, Table, bare_cell, text_cell
from reportgen.rendering.regression.error_charts import bias_over_time, by_size, predicted_against_actual
from reportgen.rendering.regression.outcome import largest_error, outcome_sentence
from reportgen.rendering.regression.terms import details_of, in_unit, titled
from reportgen.rendering.sections.metric_tables import measures_table
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import value_of


def sizes_of_errors(words: Wording) -> Section:
    exhibits: list[Exhibit] = [
        predicted_against_actual(words),
        by_size(words),
        bias_over_time(words),
        _tails(words),
        _baselines(words),
    ]
    return Section("errors", words.say("Errors"), outcome_sentence(words), exhibits)


def further(words: Wording) -> list[Exhibit]:
    say, comparison = words.say, words.report.comparison
    columns = {say("This model"): words.figures}
    if comparison:
        columns[say("Current model")] = comparison.champion.overall
    undefined = (
        say(
            "{metric} cannot be measured, because {why}.",
            metric=words.metric(key),
            why=words.note(found.note),
        )
        for key, found in words.figures.items()
        if found.value is None and found.note
    )
    note = words.sentences(say("Small figures are 95% intervals."), *undefined)
    return [measures_table(say("Every measure of error"), words, columns, {}, note)]


def _tails(words: Wording) -> Table | None:
    if not (tails := details_of(words).tails):
        return None
    say, named = words.say, min(tails, key=lambda tail: abs(tail.share - 0.1))
    rows = [
        Row(
            [
                text_cell(say("The worst {share}", share=words.share(tail.share, 0))),
                Cell(words.figure("mae", tail.error)),
                Cell(words.share(tail.of_all_error)),
            ]
        )
        for tail in tails
    ]
    title = say(
        "The worst {share} of {cases} make up {part} of all error",
        share=words.share(named.share, 0),
        cases=words.cases,
        part=words.share(named.of_all_error, 0),
    )
    head = [say("Size of error"), titled(say("Off by at least"), words), say("Share of all error")]
    return Table(title, head, rows, largest_error(words))


def _baselines(words: Wording) -> Table:
    say, details, guesses = words.say, details_of(words), words.report.baselines
    sides = {
        say("This model"): words.figures,
        say("Always the median, {guess}", guess=in_unit(details.label_median, words)): guesses["median"],
        say("Always the mean, {guess}", guess=in_unit(details.label_mean, words)): guesses["mean"],
    }
    keys = list(guesses["median"])
    rows = [
        Row([text_cell(name), *(bare_cell(words, key, figures[key]) for key in keys)], "" if n else "main")
        for n, (name, figures) in enumerate(sides.items())
    ]
    ours, theirs = words.value("mae") or 0.0, value_of(guesses["median"], "mae") or 0.0
    title = (
        say(
            "The average error is {share} below that of the best fixed guess",
            share=words.share(1 - ours / theirs, 0),
        )
        if ours < theirs
        else say("The average error is no lower than that of a fixed guess")
    )
    return Table(title, [say("Prediction"), *map(words.metric, keys)], rows)
