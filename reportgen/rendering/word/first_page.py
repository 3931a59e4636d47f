"""Page 1 in Word, which sets off the main risk, and keeps the facts about the test small."""

from collections.abc import Sequence
from itertools import pairwise

from docx.table import Table

from reportgen.rendering.document import Entries, Part, Verdict
from reportgen.rendering.word.flow import Flow, add_status, add_text
from reportgen.rendering.word.parts import add_part

_NAME_SHARE = 0.17


def add_first_page(parts: Sequence[Part], flow: Flow) -> None:
    for before, part in pairwise([None, *parts]):
        if isinstance(part, Entries) and part and not part.kind:
            (_add_main_risk if isinstance(before, Verdict) else _add_facts)(part, flow)
        elif part is not None:
            add_part(part, flow)


def _add_main_risk(part: Entries, flow: Flow) -> None:
    for entry, line in zip(part.entries, _table(part, "ReportRisk", flow).rows, strict=True):
        name, said = (flow.within(cell, text_style="MainRisk") for cell in line.cells)
        add_status(name.paragraph(), entry.status, entry.name)
        if entry.title:
            add_text(said.paragraph(), entry.title, "Strong")
        said.paragraph(" ".join(filter(None, (entry.text, entry.detail))))


def _add_facts(part: Entries, flow: Flow) -> None:
    for entry, line in zip(part.entries, _table(part, "ReportTestFacts", flow).rows, strict=True):
        name, said = (flow.within(cell).paragraph(style="TableText") for cell in line.cells)
        add_text(name, entry.name, "Strong")
        add_text(said, " ".join(filter(None, (entry.title, entry.text))))
        if entry.detail:
            add_text(said, f" · {entry.detail}", "Quiet")


def _table(part: Entries, style: str, flow: Flow) -> Table:
    return flow.table(len(part.entries), [_NAME_SHARE * flow.width, (1 - _NAME_SHARE) * flow.width], style)
