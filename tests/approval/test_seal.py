import asyncio
import base64
import random
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, pkcs12
from pyhanko.pdf_utils.generic import TextStringObject
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.sign import PdfSignatureMetadata, SimpleSigner, sign_pdf
from pypdf import PdfReader, PdfWriter

from reportgen.approval.seal import check_seal, is_sealed, sealer_from
from reportgen.bundle.manifest import digest
from reportgen.errors import DeliveryError, ReportgenError
from tests.approval.seal_keys import seal_key
from tests.rendering.reading import stated_hash
from tests.tracking.servers import serving

AUTHORITY = [x509.BasicConstraints(ca=True, path_length=None)]


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return seal_key(tmp_path_factory.mktemp("key"))


@pytest.fixture(scope="module")
def pdf():
    writer, file = PdfWriter(), BytesIO()
    writer.add_blank_page(100, 100)
    writer.add_metadata({"/Title": "Recall 71 /ByteRange [0 1 2 3]"})
    writer.write(file)
    return file.getvalue()


@pytest.fixture(scope="module")
def sealed(key, pdf):
    return sealer_from(key.environment)(pdf)


def signed_by_pyhanko(pdf, key):
    signer = SimpleSigner.load_pkcs12(key.environment["REPORTGEN_SEAL_KEY"], passphrase=b"hunter2")
    return sign_pdf(IncrementalPdfFileWriter(BytesIO(pdf)), PdfSignatureMetadata("Other"), signer).getvalue()


def retitled(pdf):
    """Change a PDF's title by an incremental update, which leaves the sealed bytes as they are."""
    writer, file = IncrementalPdfFileWriter(BytesIO(pdf)), BytesIO()
    writer.root["/Lang"] = TextStringObject("sv")
    writer.update_root()
    writer.write(file)
    return file.getvalue()


def test_a_sealed_report_keeps_its_pages_and_its_embedded_file(master, key):
    report = master.contents["report.pdf"]
    sealed = sealer_from(key.environment)(report)
    assert (is_sealed(report), is_sealed(sealed)) == (False, True)
    assert check_seal(sealed, key.certificate) == "CN=Model risk"
    before, after = PdfReader(BytesIO(report)), PdfReader(BytesIO(sealed))
    assert stated_hash(after) == digest(master.contents["report.json"])
    assert after.pages[0].extract_text() == before.pages[0].extract_text()
    [field] = after.root_object["/AcroForm"]["/Fields"]
    assert (field["/V"]["/SubFilter"], field["/Rect"]) == ("/ETSI.CAdES.detached", [0, 0, 0, 0])


@pytest.mark.skipif(not shutil.which("pdfsig"), reason="needs Poppler")
def test_another_reader_accepts_the_seal(sealed):
    Path("sealed.pdf").write_bytes(sealed)
    said = subprocess.run(["pdfsig", "-nocert", "sealed.pdf"], capture_output=True, text=True).stdout
    assert "Signature is Valid" in said
    assert "Total document signed" in said


@pytest.mark.parametrize("environment", [{}, {"REPORTGEN_SEAL_KEY": ""}, {"REPORTGEN_SEAL_PASSWORD": "x"}])
def test_without_a_key_nothing_is_sealed(environment):
    assert sealer_from(environment) is None


def test_an_rsa_key_without_a_password_and_a_der_certificate(pdf, tmp_path):
    key = seal_key(tmp_path, password="", key=rsa.generate_private_key(65537, 2048))
    Path("seal.der").write_bytes(key.chain[0].public_bytes(Encoding.DER))
    assert check_seal(sealer_from(key.environment)(pdf), Path("seal.der")) == key.subject


def test_a_key_that_does_not_open_is_refused_without_a_secret(key):
    stored = Path(key.environment["REPORTGEN_SEAL_KEY"]).read_bytes()
    Path("cut.p12").write_bytes(stored[:200])
    for name, parts in {"keyless.p12": (None, key.chain[0]), "bare.p12": (key.private_key, None)}.items():
        Path(name).write_bytes(pkcs12.serialize_key_and_certificates(None, *parts, None, NoEncryption()))
    files = ["absent.p12", ".", "cut.p12", str(key.certificate), base64.b64encode(stored).decode()]
    faults = [{"REPORTGEN_SEAL_KEY": file} for file in files]
    faults += [{"REPORTGEN_SEAL_PASSWORD": password} for password in ("", "hunter2!")]
    faults += [
        {"REPORTGEN_SEAL_KEY": file, "REPORTGEN_SEAL_PASSWORD": ""} for file in ("keyless.p12", "bare.p12")
    ]
    for fault in faults:
        with pytest.raises(ReportgenError, match="REPORTGEN_SEAL_KEY") as caught:
            sealer_from(key.environment | fault)
        assert caught.value.exit_code == 2
        assert not re.search(r"hunter2|\w{40}", str(caught.value))


def test_what_has_no_seal_is_refused(pdf, key):
    assert not is_sealed(pdf)
    assert not is_sealed(b"no PDF")
    with pytest.raises(DeliveryError, match="has no seal"):
        check_seal(pdf, key.certificate)
    with pytest.raises(DeliveryError, match="damaged"):
        check_seal(b"no PDF", key.certificate)


def test_any_change_or_addition_is_refused(sealed, key, tmp_path):
    padding = sealed.rindex(b"0000>")
    changes = [
        sealed.replace(b"71", b"97", 1),
        sealed + b"\n",
        sealed[:-1],
        sealed[:padding] + b"1" + sealed[padding + 1 :],
        retitled(sealed),
        signed_by_pyhanko(sealed, key),
        signed_by_pyhanko(retitled(sealed), seal_key(tmp_path)),
    ]
    for changed in changes:
        with pytest.raises(DeliveryError, match="changed"):
            check_seal(changed, key.certificate)


def test_no_signed_byte_can_change(sealed, key):
    signature = re.search(rb"<[0-9A-Fa-f]{500,}>", sealed)
    signed = [*range(signature.start() + 1), *range(signature.end() - 1, len(sealed))]
    for at in random.Random(0).sample(signed, 100):
        with pytest.raises(DeliveryError):
            check_seal(sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :], key.certificate)


def test_a_web_servers_certificate_from_the_same_authority_does_not_seal(pdf, tmp_path):
    authority = seal_key(tmp_path, "Authority", adding=[x509.BasicConstraints(True, None)])
    server = seal_key(tmp_path, "www.example.com", issuer=authority, may_seal=False)
    sealed = sealer_from(server.environment)(pdf)
    with pytest.raises(DeliveryError, match="not meant for sealing"):
        check_seal(sealed, authority.certificate)
    assert check_seal(sealed, server.certificate) == server.subject


def test_trust_reaches_a_certificate_and_those_issued_under_it(pdf, tmp_path):
    root = seal_key(tmp_path, "Root", adding=AUTHORITY)
    office = seal_key(tmp_path, "Office", issuer=root, adding=AUTHORITY)
    own, sibling = seal_key(tmp_path, issuer=office), seal_key(tmp_path, "Sales", issuer=office)
    sealed = sealer_from(own.environment)(pdf)
    Path("both.pem").write_bytes(sibling.certificate.read_bytes() + own.certificate.read_bytes())
    for trust in (own.certificate, office.certificate, root.certificate, Path("both.pem")):
        assert check_seal(sealed, trust) == own.subject
    namesakes = [seal_key(tmp_path), seal_key(tmp_path, "Root", adding=AUTHORITY)]
    for other in (sibling, *namesakes):
        with pytest.raises(DeliveryError, match=r"not sealed with .*CN=Model risk"):
            check_seal(sealed, other.certificate)
    under_no_authority = sealer_from(seal_key(tmp_path, "Intern", issuer=sibling).environment)(pdf)
    with pytest.raises(DeliveryError, match="not sealed with"):
        check_seal(under_no_authority, root.certificate)


def test_a_seal_outlasts_its_certificate_but_none_is_made_after_it(pdf, tmp_path, monkeypatch):
    class LastMonth(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) - timedelta(days=30)

    root = seal_key(tmp_path, "Root", days=(-60, -10), adding=AUTHORITY)
    key = seal_key(tmp_path, issuer=root, days=(-60, -10))
    with monkeypatch.context() as patch:
        patch.setattr("reportgen.approval.seal.datetime", LastMonth)
        patch.setattr("pyhanko.sign.signers.pdf_signer.datetime", LastMonth)
        seal = sealer_from(key.environment)
        sealed = seal(pdf)
    for attempt in (lambda: sealer_from(key.environment), lambda: seal(pdf)):
        with pytest.raises(ReportgenError, match="valid only from"):
            attempt()
    for trust in (key.certificate, root.certificate):
        assert check_seal(sealed, trust) == key.subject
        with pytest.raises(DeliveryError, match="not valid at sealing"):
            check_seal(signed_by_pyhanko(pdf, key), trust)


def test_no_address_in_a_certificate_is_contacted(pdf, tmp_path):
    asked = []
    with serving(lambda *request: asked.append(request) or (404, b"")) as address:
        url, kinds = x509.UniformResourceIdentifier(f"http://{address}/"), x509.AuthorityInformationAccessOID
        pointers = [
            x509.CRLDistributionPoints([x509.DistributionPoint([url], None, None, None)]),
            x509.AuthorityInformationAccess(
                [x509.AccessDescription(kind, url) for kind in (kinds.OCSP, kinds.CA_ISSUERS)]
            ),
        ]
        root = seal_key(tmp_path, "Root", adding=AUTHORITY)
        sealed = sealer_from(seal_key(tmp_path, issuer=root, adding=pointers).environment)(pdf)
        assert check_seal(sealed, root.certificate) == "CN=Model risk"
        with pytest.raises(DeliveryError, match="not sealed with"):
            check_seal(sealed, seal_key(tmp_path, "Other").certificate)
    assert asked == []


def test_an_unreadable_certificate_is_bad_input(sealed, key):
    Path("empty.pem").touch()
    Path("cut.pem").write_bytes(key.certificate.read_bytes()[:100])
    for name in ("absent.pem", "empty.pem", "cut.pem", key.environment["REPORTGEN_SEAL_KEY"]):
        with pytest.raises(ReportgenError, match="PEM or DER") as caught:
            check_seal(sealed, Path(name))
        assert caught.value.exit_code == 2


def test_it_works_inside_an_event_loop(pdf, key):
    async def as_in_a_notebook():
        return check_seal(sealer_from(key.environment)(pdf), key.certificate)

    assert asyncio.run(as_in_a_notebook()) == key.subject


def test_a_refusal_prints_no_traceback(sealed, tmp_path):
    Path("sealed.pdf").write_bytes(sealed)
    program = (
        "import sys, contextlib, pathlib, reportgen, reportgen.approval.seal as seal\n"
        "with contextlib.suppress(reportgen.ReportgenError):\n"
        "    seal.check_seal(open('sealed.pdf', 'rb').read(), pathlib.Path(sys.argv[1]))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, seal_key(tmp_path).certificate], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_without_pyhanko_the_extra_is_named(sealed, key, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyhanko", None)
    assert is_sealed(sealed)
    for attempt in (lambda: sealer_from(key.environment), lambda: check_seal(sealed, key.certificate)):
        with pytest.raises(ReportgenError, match=r"\.\[seal\]"):
            attempt()
