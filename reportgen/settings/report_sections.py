"""The `report` and `approval` sections of the settings: how the document looks, and who signs it."""

import re
from collections import Counter
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from reportgen.errors import quoted
from reportgen.settings.omissions import checked_omissions
from reportgen.settings.section import Name, Section, Text

MAX_SECTIONS = 20
LONGEST_TITLE = 100


class PerSettings(Section):
    """The words of page 1: "Of every 10,000 transactions ... 120 frauds caught"."""

    count: Annotated[int, Field(gt=0, le=10**12)] | None = None
    """How many cases page 1 speaks of. Unset: a round number that suits the data."""
    cases: Text | None = None
    """The business's word for cases, in the plural."""
    positive: Text | None = None
    """The business's word for positives, in the plural."""
    unit: Text | None = None
    """Regression: what the label is measured in, such as `minutes` or `EUR`."""


class Nouns(Section):
    """The nouns of page 1, in one language."""

    cases: Text | None = None
    """In place of `report.per.cases`."""
    positive: Text | None = None
    """In place of `report.per.positive`."""
    unit: Text | None = None
    """In place of `report.per.unit`."""


class Texts(Section):
    """Your own words in one language. What is unset stays as first written."""

    title: Text | None = None
    """In place of `report.title`."""
    request: Text | None = None
    """In place of `report.request`."""
    confidentiality: Text | None = None
    """In place of `report.confidentiality`."""
    purpose: Text | None = None
    """In place of `model.purpose`."""
    intended_use: Text | None = None
    """In place of `model.intended_use`."""
    limitations: tuple[Text, ...] = ()
    """In place of `model.limitations`."""
    description: Text | None = None
    """In place of `data.description`."""
    per: Nouns = Nouns()


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


class OwnSectionSettings(Section):
    """A section of your own, which the report stores. `report.sections` is a list of these."""

    title: Text
    """The section's heading."""
    text: Text | None = None
    """Markdown: a file that ends in `.md`, or the text itself."""
    figures: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] = ()
    """Pictures to show after the text, such as `shap/*.png`: local files, else the run's artifacts."""
    folder: str | None = None
    """Where the section's relative paths start. Unset: at the settings file."""

    @field_validator("title")
    @classmethod
    def _fits_a_heading(cls, title: str) -> str:
        return checked_title(title)


def checked_title(title: object) -> str:
    if not (isinstance(title, str) and 0 < len(title.strip()) <= LONGEST_TITLE):
        raise ValueError(f"found {quoted(title)}. Give a title of 1 to {LONGEST_TITLE} characters.")
    return title.strip().encode(errors="backslashreplace").decode()


def check_distinct(titles: list[str]) -> None:
    if repeated := [title for title, count in Counter(titles).items() if count > 1]:
        raise ValueError(f"two have the title {quoted(repeated[0])}. Rename one.")


class ReportSettings(Section):
    """How the document looks."""

    language: str = "en"
    """`en`, `zh`, or any language with a catalogue among the templates."""
    title: Text | None = None
    """The document's title."""
    logo: str | None = None
    """A PNG, JPEG or SVG file."""
    accent: str = Field("#1f4e79", pattern=r"^#([0-9a-fA-F]{3}){1,2}$")
    """The one colour of headings and charts, in quotes: `"#1f4e79"`."""
    confidentiality: Text | None = None
    """A line at the foot of every page."""
    paper: Literal["A4", "Letter"] = "A4"
    """The paper size of the PDF and the Word file."""
    one_page: bool = False
    """Make the PDF page 1 alone. The HTML stays whole."""
    templates: str | None = None
    """A folder whose templates replace the shipped ones of the same name."""
    signers: tuple[Name, ...] = ()
    """The roles that sign."""
    notify: bool = False
    """`serve` may post this model's requests and outcomes to the [chat channels](formats.md#chat)."""
    params: tuple[Text, ...] = ()
    """The run's parameters and tags to show besides the plainly harmless ones, such as `"*depth*"`."""
    terms: Literal["general", "clinical"] = "general"
    """`clinical` says sensitivity for recall, and leads with specificity and likelihood ratios."""
    per: PerSettings = PerSettings()
    request: Text | None = None
    """What page 1 asks of its reader. Unset: to approve the model, in place of the champion."""
    texts: dict[Name, Texts] = {}
    sections: tuple[OwnSectionSettings, ...] = ()
    omit: Annotated[tuple[Text, ...], BeforeValidator(_as_list), AfterValidator(checked_omissions)] = ()
    """The shipped sections and exhibits to leave out, [by name](own-sections.md#leave-something-out)."""

    @field_validator("sections")
    @classmethod
    def _told_apart(cls, sections: tuple[OwnSectionSettings, ...]) -> tuple[OwnSectionSettings, ...]:
        check_distinct([each.title for each in sections])
        return sections

    @field_validator("texts")
    @classmethod
    def _in_fixed_order(cls, texts: dict[str, Texts]) -> dict[str, Texts]:
        """Sort the languages, so that their order in the file does not change the report's id."""
        return dict(sorted(texts.items()))


_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+")
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w.~-]+)*/?", re.ASCII | re.IGNORECASE)


def _addresses(given: tuple[str, ...]) -> tuple[str, ...]:
    for address in given:
        if not _ADDRESS.fullmatch(address):
            raise ValueError(f"found {quoted(address)}. Give bare addresses, as in [risk@example.com].")
    return given


def _url(given: str) -> str:
    if not _URL.fullmatch(given) or int((re.findall(r":(\d+)$", urlsplit(given).netloc) or [0])[0]) >= 2**16:
        shown = "a login" if "@" in given else quoted(given)
        raise ValueError(f"found {shown}. Give an address such as https://reviews.example.com.")
    return given.rstrip("/")


def _header(given: str) -> str:
    if not re.fullmatch(r"[\w-]+", given, re.ASCII):
        raise ValueError(f"found {quoted(given)}. Give a header's name, such as X-Forwarded-Email.")
    return given


Addresses = Annotated[
    tuple[str, ...],
    Field(min_length=1),
    BeforeValidator(_as_list),
    AfterValidator(_addresses),
]


class ApprovalSettings(Section):
    """What an approval takes, beyond the roles in `report.signers`."""

    distinct_signers: bool = False
    """One person may approve in one role only."""
    url: Annotated[str, AfterValidator(_url)] | None = None
    """Where people reach `reportgen serve`."""
    approvers: dict[Name, Addresses] = {}
    """By role, the addresses that get a personal link. Each role is required, and cannot be typed."""
    link_days: Annotated[int, Field(ge=1, le=365)] = 14
    """How long a link lasts."""
    identity_header: Annotated[str, AfterValidator(_header)] | None = None
    """The header in which a sign-in proxy gives `serve` the visitor's address."""
