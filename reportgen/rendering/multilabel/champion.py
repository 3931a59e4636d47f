"""The labels on which the model and the champion differ most."""

from dataclasses import replace

from reportgen.rendering.exhibits import Row, Table, reading_cell
from reportgen.rendering.sections.champion import contrasts_table
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.label_judgements import labels_against_champion

_MOST_LABELS = 10


def champion_exhibits(words: Wording) -> list[Table]:
    say = words.say
    for key in ("f1", "average_precision"):
        if changes := labels_against_champion(words.report, key):
            break
    else:
        return []
    readings, shown = [each.reading for each in changes], changes[:_MOST_LABELS]
    title = say(
        "{metric} is clearly better for {better:count} of {total:count} labels, and clearly worse for "
        "{worse:count}",
        metric=words.metric(key),
        better=readings.count("better"),
        worse=readings.count("worse"),
        total=len(changes),
    )
    note = words.sentences(
        say("Labels with too few cases are left out.") * (len(changes) < len(words.report.data.classes)),
        say("These are the {shown:count} that fared worst.", shown=len(shown)) * (len(shown) < len(changes)),
        say("Among many labels some differ by luck. The readings allow for that, and the intervals do not."),
    )
    names = (say("Label"), [short_name(each.label, 28) for each in shown])
    table = contrasts_table(title, [each.contrast for each in shown], words, note, names)
    unclear = reading_cell(words, shown[0].contrast._replace(difference=Estimate()))
    rows = [
        Row([*row.cells[:-1], unclear]) if each.reading == "unclear" else row
        for row, each in zip(table.rows, shown, strict=True)
    ]
    return [replace(table, rows=rows)]
