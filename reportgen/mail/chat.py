"""Post a note to the chat channels in REPORTGEN_NOTIFY, through Apprise.

A channel's address is its password. So messages give only its position and service, and receipts a hash.
"""

import logging
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import pbkdf2_hmac
from threading import get_ident
from typing import Any

from reportgen.approval.record_types import Receipt
from reportgen.errors import ReportgenError
from reportgen.mail.sending import Sent
from reportgen.rendering.notices import Notice

CHANNELS_VARIABLE = "REPORTGEN_NOTIFY"
_BETWEEN_ADDRESSES = re.compile(r"[\s,]*\s[\s,]*|,+(?=[a-z0-9]+://)", re.IGNORECASE)
_EXAMPLE = "Give Apprise URLs, such as slack://TOKEN_A/TOKEN_B/TOKEN_C, with spaces between several."
_NOT_TAKEN = f"it gave an error or no answer. Check its address in {CHANNELS_VARIABLE}."


@dataclass(frozen=True)
class Channel:
    name: str
    """How messages speak of it, such as "chat channel 2 (Slack)"."""
    key: str
    """What its receipts hold in place of the address."""
    service: Any = field(repr=False)

    def post(self, note: Notice) -> bool:
        with _without_logging():
            try:
                return bool(self.service.notify(title=note.subject, body=note.text, body_format="text"))
            except Exception:  # noqa: BLE001 - a library's error may quote the address
                return False

    def receipt(self, edition: str) -> Receipt:
        return Receipt(edition=edition, to=self.key, at=datetime.now(UTC), message_id="")


def channels_from(environment: Mapping[str, str]) -> list[Channel]:
    """Return the channels, each once, and refuse an address that Apprise does not know."""
    addresses = [each for each in _BETWEEN_ADDRESSES.split(environment.get(CHANNELS_VARIABLE, "")) if each]
    if not addresses:
        raise ReportgenError(
            f"{CHANNELS_VARIABLE}: not set, so there is no chat channel to post to. {_EXAMPLE}"
        )
    return [_channel(each, addresses.index(each) + 1) for each in dict.fromkeys(addresses)]


def _channel(address: str, position: int) -> Channel:
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise ReportgenError(
            "Posting to chat needs Apprise. Install reportgen with its extra: pip install '.[notify]'"
        ) from None
    if re.search(r"[?&;]template=", address, re.IGNORECASE):
        raise ReportgenError(
            f"{CHANNELS_VARIABLE}: address {position} names a template, and none is fetched. "
            "Remove its template=."
        )
    # The note goes to the address alone: Apprise follows no redirect, and fetches or links no picture.
    asset = AppriseAsset(
        app_id="reportgen",
        app_desc="reportgen",
        app_url="",
        image_url_mask="",
        image_url_logo="",
        image_path_mask=False,
        reject_url="*",
        http_redirects=False,
        interpret_emojis=False,
    )
    with _without_logging():
        try:
            service = Apprise.instantiate(address, asset)
        except Exception:  # noqa: BLE001 - a library's error may quote the address
            service = None
    if service is None:
        raise ReportgenError(
            f"{CHANNELS_VARIABLE}: address {position} is not one that Apprise knows. {_EXAMPLE}"
        )
    # The hash is a slow one, since an address may hold a password that a person chose.
    key = pbkdf2_hmac("sha256", address.encode(errors="replace"), CHANNELS_VARIABLE.encode(), 100_000).hex()[
        :16
    ]
    return Channel(f"chat channel {position} ({service.service_name})", f"chat-{key}", service)


@contextmanager
def _without_logging() -> Iterator[None]:
    """Drop all that this thread logs meanwhile. Apprise and the libraries under it log the addresses."""
    thread = get_ident()

    def is_of_another_thread(_record: logging.LogRecord) -> bool:
        return get_ident() != thread

    loggers = [
        each for each in [*logging.root.manager.loggerDict.values()] if isinstance(each, logging.Logger)
    ]
    for logger in loggers:
        logger.addFilter(is_of_another_thread)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeFilter(is_of_another_thread)


def post_once(
    note: Notice,
    channels: Sequence[Channel],
    has_it: Callable[[Channel], bool],
    keep: Callable[[Channel], None],
) -> Sent:
    """Post to each channel that lacks the note, and `keep` its receipt at once. A failure stops no other."""
    sent = Sent()
    for channel in channels:
        if has_it(channel):
            sent += Sent(skipped=[channel.name])
        elif channel.post(note):
            keep(channel)
            sent += Sent(served=[channel.name])
        else:
            sent += Sent(refused={channel.name: _NOT_TAKEN})
    return sent
