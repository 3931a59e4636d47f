"""The table of where a model's versions stand, which the overview, the index and the inventory share."""

from collections.abc import Callable, Iterable, Sequence

from reportgen.language import Language
from reportgen.rendering.document import Cell, Row, Table
from reportgen.rendering.words.standing_text import STAGE_WORDS, obstacles, terms
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import short_name
from reportgen.report.own_sections import Span
from reportgen.report.standing import ModelStanding, Stage, Standing

Links = Callable[[Standing], Sequence[tuple[str, str]]]
"""A function that returns the words and the address of each link to a version's reports."""
# Only a version that `promote` would take gets the look of an approval.
STAGE_LOOKS: dict[Stage, str] = {
    "unapproved": "fail",
    "unreadable": "fail",
    "failed_recheck": "fail",
    "overdue": "fail",
    "review_due": "warning",
    "live": "approved",
    "ready": "approved",
    "former": "unsigned",
    "awaiting": "pending",
    "rejected": "rejected",
    "blocked": "warning",
    "no_report": "unsigned",
}


def versions_table(model: ModelStanding, language: Language, links: Links | None = None) -> Table:
    """Return a row for each version: the live one first, and then the others from the newest."""
    say = language.say
    versions = sorted(model.versions, key=lambda each: not each.live)
    head = (say("Version"), say("Status"), say("Verdict"), say("Details"))
    return Table("", head, [_row(each, language, links) for each in versions], widths=(13, 23, 17, 47))


def _row(version: Standing, language: Language, links: Links | None) -> Row:
    say, verdict = language.say, version.reports[0].verdict if version.reports else None
    aliases = ", ".join(short_name(each, 40) for each in version.aliases)
    # A team's link must name a host, which these do not, so they are made without that check.
    linked = [
        span
        for words, address in (links(version) if links else ())
        for span in (Span(text=" · "), Span.model_construct(text=words, link=address))
    ]
    cells = [
        Cell(say("Version {version}", version=short_name(version.version, 20)), aliases, "text"),
        stage_cell(version.stage, language),
        Cell(say(VERDICT_WORDS[verdict]), kind="text", status=verdict) if verdict else Cell(kind="text"),
        lines_cell([*obstacles(version, language), *terms(version, language)], first=linked[1:]),
    ]
    return Row(cells, "main" if version.live else "")


def stage_cell(stage: Stage, language: Language, detail: str = "") -> Cell:
    return Cell(language.say(STAGE_WORDS[stage]), detail, "text", status=STAGE_LOOKS[stage])


def lines_cell(lines: Iterable[str], detail: str = "", *, first: Sequence[Span] = ()) -> Cell:
    """Return a cell with each text on a line of its own, below the spans in `first`."""
    text = "\n".join(lines)
    spans = [*first, Span(text=f"\n{text}" if first else text)] if text else list(first)
    return Cell("".join(each.text for each in spans), detail, "text", spans=spans)
