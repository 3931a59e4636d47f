"""The kinds of case in which the search found errors to gather."""

from reportgen.rendering.exhibits import Cell, Row, Table, figure_cell, text_cell
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording


def segments_lead(words: Wording) -> str:
    report = words.report
    if not report.settings.explore or report.segments:
        return ""
    columns = words.language.listed([short_name(name, 28) for name in report.settings.explore])
    return words.say("A search of {columns} found no weak segment.", columns=columns)


def segments_table(words: Wording) -> Table | None:
    say, segments = words.say, words.report.segments
    if not segments:
        return None
    rows = [
        Row(
            [
                text_cell(short_name(each.name, 80)),
                Cell(words.count(each.cases), words.share(each.share)),
                text_cell(words.metric(key)),
                *(figure_cell(words, key, side[key]) for side in (each.figures, each.elsewhere)),
            ]
        )
        for each in segments
        for key in each.weak_on
    ]
    title = words.say_counted(
        "Errors gather in one segment, which holds {share:share} of the cases",
        "Errors gather in {n:count} segments, which hold {share:share} of the cases",
        len(segments),
        share=sum(each.share for each in segments),
    )
    head = [say("Segment"), words.metric("rows"), say("Measure"), say("In the segment"), say("Elsewhere")]
    note = say(
        "Segments were found on one half of the cases, and their errors measured on the other. A case counts "
        "in the first segment that it fits."
    )
    return Table(title, head, rows, note)
