"""Why a visitor is turned away. The server words each reason in their language."""

from typing import Literal

Reason = Literal[
    "bad_link",
    "expired",
    "replaced",
    "misses_policy",
    "not_approver",
    "other_person",
    "other_origin",
    "too_large",
    "private",
    "not_found",
    "damaged",
    "rejected_unseen",
    "unavailable",
    "not_recorded",
    "maybe_recorded",
]


class RefusedError(Exception):
    def __init__(self, reason: Reason, cause: object = "") -> None:
        """The cause is for the server's log."""
        super().__init__(str(cause))
        self.reason = reason
