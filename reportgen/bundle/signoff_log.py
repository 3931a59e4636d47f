"""`signoffs.json`: decisions in the order they were made, each hashed together with all before it."""

import json
from collections.abc import Iterator, Mapping, Sequence

from pydantic import TypeAdapter

from reportgen.bundle.manifest import REPORT_FILES, REPORT_JSON, SIGNOFFS, digest
from reportgen.report.figures import Part
from reportgen.report.signoff import SignOff


class Entry(Part):
    signoff: SignOff
    files: dict[str, str]
    """The SHA-256 of the report's files as the signer had them."""
    seal: str
    """The SHA-256 of the two fields above and the seal of the entry before."""


_LOG = TypeAdapter(tuple[Entry, ...])


def parse_log(content: bytes) -> tuple[Entry, ...]:
    return _LOG.validate_json(content)


def chained(signoffs: Sequence[SignOff], files: dict[str, str]) -> tuple[Entry, ...]:
    log: list[Entry] = []
    for signoff in signoffs:
        log.append(Entry(signoff=signoff, files=files, seal=_seal(signoff, files, log)))
    return tuple(log)


def dump_log(log: tuple[Entry, ...]) -> bytes:
    return _LOG.dump_json(log, indent=2) + b"\n"


def log_faults(log: Sequence[Entry], hashes: Mapping[str, str]) -> Iterator[str]:
    for position, entry in enumerate(log):
        if entry.seal != _seal(entry.signoff, entry.files, log[:position]):
            yield f"{SIGNOFFS}: sign-off {position + 1} was edited or moved, or one before it was removed"
        signed = entry.files | {REPORT_JSON: entry.signoff.report_sha256}
        for name in REPORT_FILES:
            if hashes.get(name) != signed.get(name):
                yield f"{name} is not the file that sign-off {position + 1} was given for"


def _seal(signoff: SignOff, files: Mapping[str, str], before: Sequence[Entry]) -> str:
    sealed = [
        signoff.model_dump(mode="json", exclude_defaults=True),
        files,
        before[-1].seal if before else "",
    ]
    return digest(json.dumps(sealed, sort_keys=True).encode())
