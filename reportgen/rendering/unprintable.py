"""Print a PDF though no font has some of the text that was picked up from MLflow unasked."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_json

from reportgen.rendering.document import Document, Section, Text
from reportgen.rendering.pdf_printer import MissingFontError
from reportgen.rendering.words.wording import Wording

_GAP = "[…]"
_UNASKED: dict[str, Any] = {
    "account": True,
    "data": {"origins": {"__all__": {"run"}}},
    "datasets": {"__all__": {"origin": {"run"}}},
}


@dataclass
class Printing:
    """A PDF that is being printed. Making one starts the printer."""

    document: Document
    words: Wording
    own_texts: object
    """Whatever people gave for this document besides its report, such as templates and signers' notes."""
    html_of: Callable[[Document], str]
    print: Callable[[str], Future[bytes]]

    def __post_init__(self) -> None:
        self._first_try = self.print(self.html_of(self.document))

    def result(self) -> bytes:
        """Wait for the PDF. It is printed again with gaps if only unasked text lacks a font."""
        try:
            return self._first_try.result()
        except MissingFontError as error:
            missing = error.characters
        if needed := self._needed(missing):
            raise MissingFontError(needed)
        run = f"[{re.escape(''.join(missing))}]+"
        return self.print(re.sub(rf"{run}(?:[ \u200b]+{run})*", _GAP, self.html_of(self._noted()))).result()

    def _needed(self, missing: Sequence[str]) -> list[str]:
        """Return the characters that the report's own words, data or language use."""
        report = self.words.report
        whole = report.model_dump_json()
        asked = report.model_dump_json(exclude=_UNASKED) + to_json(self.own_texts).decode()
        return [char for char in missing if char in asked or char not in whole]

    def _noted(self) -> Document:
        body = self.document.body
        name, section = next((name, found) for name in ("model", "findings") if (found := body.get(name)))
        note = self.words.say(
            "[…] stands for text from MLflow that no installed font can print. report.json has it."
        )
        noted = Section(section.heading, [*section.parts, Text(note, "note")])
        return replace(self.document, body={**body, name: noted})
