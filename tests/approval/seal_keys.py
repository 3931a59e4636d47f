"""Throwaway keys and certificates for sealing."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import mkdtemp

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    BestAvailableEncryption,
    Encoding,
    NoEncryption,
    pkcs12,
)


@dataclass(frozen=True)
class SealKey:
    environment: dict
    certificate: Path
    subject: str
    private_key: object
    chain: list


def seal_key(
    folder,
    name="Model risk",
    *,
    issuer=None,
    days=(-1, 30),
    password="hunter2",
    key=None,
    adding=(),
    may_seal=True,
):
    """Make a key, self-signed unless an issuer is given. `days` bound its validity, counted from now."""
    key, subject = key or ec.generate_private_key(ec.SECP256R1()), f"CN={name}"
    start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
    names = [x509.Name.from_rfc4514_string(each) for each in (issuer.subject if issuer else subject, subject)]
    builder = x509.CertificateBuilder(*names, key.public_key(), x509.random_serial_number(), start, end)
    # The flags are positional: digital signature, non-repudiation, key and data encipherment, key agreement,
    # certificate signing, and so on.
    usage = x509.KeyUsage(True, may_seal, False, False, False, True, True, False, False)
    for extension in (*adding, *([usage] if issuer else [])):
        builder = builder.add_extension(extension, critical=False)
    certificate = builder.sign(issuer.private_key if issuer else key, hashes.SHA256())
    issuers = issuer.chain if issuer else []
    lock = BestAvailableEncryption(password.encode()) if password else NoEncryption()
    own = Path(mkdtemp(dir=folder))
    (own / "seal.p12").write_bytes(
        pkcs12.serialize_key_and_certificates(None, key, certificate, issuers, lock)
    )
    (own / "seal.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    environment = {"REPORTGEN_SEAL_KEY": str(own / "seal.p12"), "REPORTGEN_SEAL_PASSWORD": password}
    return SealKey(environment, own / "seal.pem", subject, key, [certificate, *issuers])
