"""How far each group of a slice lies from the reference: who is flagged, and who bears the errors."""

from reportgen.rendering.exhibits import Cell, Row, Table, figure_cell, text_cell
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import figures_at, weakest_groups
from reportgen.report.model import Group, Slice

_MOST_GROUPS = 12


def gaps_table(slice_: Slice, words: Wording) -> Table | None:
    reference = next((group for group in slice_.groups if group.name == slice_.reference), None)
    groups = [group for group in weakest_groups(slice_, _MOST_GROUPS) if group.gaps]
    if reference is None or not (groups and groups[0].gaps and slice_.errors):
        return None
    say, compared = words.say, figures_at(groups[0].gaps, words.report.operating)
    keys = [key for key in ("flag_rate", *slice_.errors) if key in compared]
    head = [say("Group")]
    for key in keys:
        head += [say("{metric}: gap", metric=words.metric(key)), say("Ratio")]
    rows = [Row([text_cell(words.group(group, 36)), *_cells(group, keys, words)]) for group in groups]
    title = say(
        "Each “{slice}” group against “{reference}”",
        slice=short_name(slice_.name, 28),
        reference=words.group(reference),
    )
    note = say("A gap is the group's figure minus that of “{reference}”.", reference=words.group(reference))
    return Table(title, head, rows, note)


def _cells(group: Group, keys: list[str], words: Wording) -> list[Cell]:
    gaps, ratios = (
        figures_at(each, words.report.operating) if each else {} for each in (group.gaps, group.ratios)
    )
    return [
        cell
        for key in keys
        for cell in (figure_cell(words, key, gaps.get(key), signed=True), _ratio(ratios.get(key), words))
    ]


def _ratio(found: Estimate | None, words: Wording) -> Cell:
    if found is None or found.value is None:
        return Cell(UNDEFINED)
    return Cell(words.language.number(found.value, 2), words.interval("lift", found, 2))
