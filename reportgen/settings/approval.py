"""The settings that say what an approval takes."""

import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from reportgen.errors import quoted
from reportgen.settings.section import Name, Section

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
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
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
