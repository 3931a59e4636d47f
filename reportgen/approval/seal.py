"""Seal a PDF with a PAdES signature, and check such a seal. Neither uses the network.

A certificate is judged as of the moment of sealing, so an approval outlasts the certificate. That moment
comes from the sealing machine's clock: no timestamp server vouches for it, and no revocation list is read.
"""

import hmac
import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from reportgen.errors import DeliveryError, ReportgenError, quoted

if TYPE_CHECKING:
    from pyhanko.sign.signers import SimpleSigner
    from pyhanko.sign.validation import EmbeddedPdfSignature

_Result = TypeVar("_Result")
_KEY, _PASSWORD = "REPORTGEN_SEAL_KEY", "REPORTGEN_SEAL_PASSWORD"


@dataclass(frozen=True)
class Sealer:
    """Seals PDFs with one private key."""

    _signer: "SimpleSigner" = field(repr=False)

    def __call__(self, pdf: bytes) -> bytes:
        from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
        from pyhanko.sign import PdfSignatureMetadata, sign_pdf
        from pyhanko.sign.fields import SigSeedSubFilter

        # A server runs for months, so the certificate may have expired meanwhile.
        _check_in_date(self._signer)
        about = PdfSignatureMetadata(field_name="Seal", subfilter=SigSeedSubFilter.PADES)
        try:
            sealed: BytesIO = _in_own_thread(
                lambda: sign_pdf(IncrementalPdfFileWriter(BytesIO(pdf)), about, self._signer)
            )
        except Exception as error:  # noqa: BLE001 (pyHanko's errors have no common base)
            raise DeliveryError(f"The PDF could not be sealed: {error}") from None
        return sealed.getvalue()

    def mark(self, record: bytes) -> str:
        """Return proof that a record was made with this key at hand, so its PDF may be sealed later."""
        return hmac.digest(self._signer.signing_key.dump(), b"reportgen.signoff.1" + record, "sha256").hex()


def sealer_from(environment: Mapping[str, str]) -> Sealer | None:
    """Load the sealing key that the environment names. Return None if it names none."""
    if not environment.get(_KEY):
        return None
    _need_pyhanko()
    from pyhanko.sign.signers import SimpleSigner

    try:
        stored = Path(environment[_KEY]).expanduser().read_bytes()
    except OSError as error:
        # The message leaves out the variable's value, since someone may have put the key itself there.
        raise ReportgenError(f"{_KEY}: {error.strerror}. Give the path of a PKCS#12 file (.p12).") from None
    try:
        password = environment.get(_PASSWORD, "").encode() or None
        signer = SimpleSigner.load_pkcs12_data(stored, other_certs=(), passphrase=password)
    except (ValueError, AttributeError):
        # pyHanko raises AttributeError for a file that lacks the key or its certificate.
        raise ReportgenError(
            f"{_KEY} does not open. Check {_PASSWORD}, and that the file is PKCS#12 and holds a private key "
            "with its certificate."
        ) from None
    _check_in_date(signer)
    return Sealer(signer)


def is_sealed(pdf: bytes) -> bool:
    """Return whether the PDF carries a signature, without checking that the signature is valid."""
    from pypdf import PdfReader

    try:
        with _libraries_silenced():
            fields = PdfReader(BytesIO(pdf)).get_fields() or {}
    except Exception:  # noqa: BLE001 (a damaged PDF can raise anything)
        return False
    return any(each.get("/FT") == "/Sig" and "/V" in each for each in fields.values())


def check_seal(pdf: bytes, trust: Path) -> str:
    """Verify the PDF's seal and return the subject of its certificate.

    The certificate must be in the file `trust`, or be issued by a certificate that is.
    """
    _need_pyhanko()
    trusted = _certificates(trust)
    try:
        return _in_own_thread(partial(_checked_subject, pdf, trusted, trust))
    except DeliveryError:
        raise
    except Exception:  # noqa: BLE001 (a damaged PDF can raise anything)
        raise DeliveryError("The PDF or its seal is damaged, or was changed after sealing.") from None


def _check_in_date(signer: "SimpleSigner") -> None:
    certificate = signer.signing_cert
    assert certificate is not None
    start, end = certificate.not_valid_before, certificate.not_valid_after
    if not start <= datetime.now(UTC) <= end:
        raise ReportgenError(
            f"{_KEY}: its certificate is valid only from {start:%Y-%m-%d} to {end:%Y-%m-%d}, so a seal made "
            "now would be refused. Use a current one. Earlier seals stay good."
        )


def _checked_subject(pdf: bytes, trusted: list[Any], trust: Path) -> str:
    from cryptography.x509 import load_der_x509_certificate
    from pyhanko.pdf_utils.reader import PdfFileReader
    from pyhanko.sign.validation import validate_pdf_signature
    from pyhanko.sign.validation.settings import KeyUsageConstraints
    from pyhanko_certvalidator import ValidationContext

    if not (signatures := PdfFileReader(BytesIO(pdf)).embedded_regular_signatures):
        raise DeliveryError(f"The PDF has no seal. One is added at sign-off, where {_KEY} is set.")
    seal = signatures[0]
    if not _covers_all(seal, pdf):
        raise DeliveryError("The PDF was changed or added to after it was sealed.")
    sealed_at = seal.self_reported_timestamp
    context = ValidationContext(trust_roots=trusted, moment=sealed_at, allow_fetching=False)
    # The key's usage is checked below, where the message can say what is wrong.
    any_use = KeyUsageConstraints(key_usage=set())
    status = validate_pdf_signature(seal, context, key_usage_settings=any_use, skip_diff=True)
    if not (status.intact and status.valid):
        raise DeliveryError("The PDF was changed after it was sealed.")
    certificate = load_der_x509_certificate(seal.signer_cert.dump())
    subject = certificate.subject.rfc4514_string()
    if sealed_at and not certificate.not_valid_before_utc <= sealed_at <= certificate.not_valid_after_utc:
        raise DeliveryError(
            f"The certificate of {quoted(subject)} was not valid at sealing, on {sealed_at:%Y-%m-%d}."
        )
    if not status.trusted:
        raise DeliveryError(
            f"The PDF was not sealed with the certificate in {trust}, nor with one that it issued, "
            f"but with one that calls itself {quoted(subject)}."
        )
    is_named = any(each.dump() == seal.signer_cert.dump() for each in trusted)
    usage = seal.signer_cert.key_usage_value
    # An authority also issues certificates to web servers, whose keys must not be able to seal.
    if not is_named and not (usage and "non_repudiation" in usage.native):
        raise DeliveryError(
            f"The certificate of {quoted(subject)} is not meant for sealing: its key usage lacks "
            "nonRepudiation. Seal with one that has it, or name this very certificate with --trust."
        )
    return subject


def _covers_all(seal: "EmbeddedPdfSignature", pdf: bytes) -> bool:
    """Return whether the signature covers every byte of the file. PAdES itself allows later additions."""
    from asn1crypto.parser import peek  # type: ignore[import-untyped]

    start, gap, resume, rest = map(int, seal.byte_range)
    signature = seal.pkcs7_content[: peek(seal.pkcs7_content)].hex().ljust(resume - gap - 2, "0")
    return start == 0 and resume + rest == len(pdf) and pdf[gap:resume].lower() == f"<{signature}>".encode()


def _certificates(trust: Path) -> list[Any]:
    """Read the certificates in a file. A PEM file may hold several, such as an old and a new one."""
    from asn1crypto.x509 import Certificate  # type: ignore[import-untyped]
    from cryptography.hazmat.primitives.serialization import Encoding
    from cryptography.x509 import load_der_x509_certificate, load_pem_x509_certificates

    try:
        stored = trust.read_bytes()
        is_pem = b"-----BEGIN" in stored
        found = load_pem_x509_certificates(stored) if is_pem else [load_der_x509_certificate(stored)]
    except (OSError, ValueError) as error:
        why = error.strerror if isinstance(error, OSError) else "no certificate in it"
        raise ReportgenError(f"{trust}: {why}. Name a certificate file in PEM or DER.") from None
    return [Certificate.load(each.public_bytes(Encoding.DER)) for each in found]


def _need_pyhanko() -> None:
    if find_spec("pyhanko") is None:
        raise ReportgenError("A seal needs pyHanko. Install reportgen with its extra: pip install '.[seal]'")


def _in_own_thread(work: Callable[[], _Result]) -> _Result:
    """Run a pyHanko call in a new thread and wait for it.

    pyHanko starts an event loop, which fails in a thread that already has one, such as a notebook's.
    """
    with _libraries_silenced(), ThreadPoolExecutor(1) as thread:
        return thread.submit(work).result()


@contextmanager
def _libraries_silenced() -> Iterator[None]:
    """Keep the PDF libraries' warnings and tracebacks out of the terminal for the length of the block."""
    handler = logging.NullHandler()
    loggers = [logging.getLogger(name) for name in ("pyhanko", "pyhanko_certvalidator", "pypdf")]
    for logger in loggers:
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.removeHandler(handler)
