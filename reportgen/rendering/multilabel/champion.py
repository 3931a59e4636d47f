"""The labels on which the model and the champion differ most."""

from reportgen.rendering.exhibits import Table
from reportgen.rendering.sections.champion import contrasts_table
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.label_judgements import labels_against_champion

_MOST_LABELS = 10


def champion_exhibits(words: Wording) -> list[Table]:
    say = words.say
    for key in ("f1", "average_precision"):
        if contrasts := labels_against_champion(words.report, key):
            break
    else:
        return []
    readings, names = [each.reading for each in contrasts.values()], [*contrasts][:_MOST_LABELS]
    title = say(
        "{metric} is clearly better for {better:count} of {total:count} labels, and clearly worse for "
        "{worse:count}",
        metric=words.metric(key),
        better=readings.count("better"),
        worse=readings.count("worse"),
        total=len(contrasts),
    )
    note = words.sentences(
        say("Labels with too few cases are left out.")
        if len(contrasts) < len(words.report.data.classes)
        else "",
        say("These are the {shown:count} that fared worst.", shown=len(names))
        if len(names) < len(contrasts)
        else "",
        say("Luck alone makes about one label in 40 look clearly worse, and as many clearly better."),
    )
    rows = (say("Label"), [short_name(name, 28) for name in names])
    return [contrasts_table(title, [contrasts[name] for name in names], words, note, rows)]
