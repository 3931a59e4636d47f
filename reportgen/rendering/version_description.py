"""Where a version stands, as the lines of Markdown that go into its description in MLflow."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from reportgen.language import Language
from reportgen.rendering.words.standing_text import STAGE_WORDS, obstacles, report_name, terms
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import short_name
from reportgen.report.standing import Standing

# These characters start Markdown, or make an address into a link.
_MARKUP = re.compile(r"[\\`*_\[\]|~]|^[#+-]|:(?=//)|(?<=www)\.|(?<=\d)[.)](?= )")


def description_lines(version: Standing, links: Sequence[str | None], language: Language) -> list[str]:
    """Return the lines, the most important first. `links` has the address of each of the first reports."""
    linked = list(_link_lines(version, links, language))
    written = language.say(
        "reportgen wrote this about version {version} of {model}. Run reportgen status for the latest.",
        version=version.version,
        model=short_name(version.model, 60),
    )
    return [
        f"**{_plain(language.say(STAGE_WORDS[version.stage]))}**",
        *linked[:1],
        *map(_plain, (*obstacles(version, language), *terms(version, language))),
        *linked[1:],
        f"*{_plain(written)}*",
    ]


def _link_lines(version: Standing, links: Sequence[str | None], language: Language) -> Iterator[str]:
    for report, link in zip(version.reports, links, strict=False):
        if link:
            about = f"{language.date(report.created)} · {language.say(VERDICT_WORDS[report.verdict])}"
            yield f"[{_plain(report_name(report, version, language))}]({link}) · {_plain(about)}"


def _plain(text: str) -> str:
    """Return Markdown that shows exactly this text."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", escape(text, quote=False))
