"""`reportgen verify`."""

from pathlib import Path

from reportgen.bundle.folder import open_bundle
from reportgen.bundle.manifest import ALL_FILES, MANIFEST, REPORT_JSON, digest, read_manifest
from reportgen.commands.summary import say_signoffs
from reportgen.commands.terminal import say, step
from reportgen.errors import DeliveryError
from reportgen.report.model import Report
from reportgen.report.stored_json import parse_report


def verify(path: Path, recompute: bool, predict: bool, tracking_uri: str | None) -> None:
    if not path.is_file():
        report = _verify_bundle(path)
    elif path.name in ALL_FILES and (manifest := read_manifest(path.parent)):
        if path.name not in (*manifest.files, MANIFEST):
            raise DeliveryError(f"{path} fails verification: it is not listed in {MANIFEST}.")
        report = _verify_bundle(path.parent)
    else:
        report = _read_lone_pdf(path)
    if recompute:
        from reportgen.workflows.recompute import check_recomputed

        with step("Reading the source again"):
            check_recomputed(report, tracking_uri, predict=predict)
        say(f"The source is unchanged and gives the same figures as {REPORT_JSON}.", "green")


def _verify_bundle(folder: Path) -> Report:
    bundle = open_bundle(folder)
    say(f"Report {bundle.report.id} is unchanged: {', '.join(bundle.manifest.files)}.", "green")
    _say_identity(bundle.report, bundle.contents[REPORT_JSON])
    say_signoffs(bundle)
    return bundle.report


def _read_lone_pdf(path: Path) -> Report:
    from reportgen.bundle.embedded_json import embedded_report_json

    content = embedded_report_json(path)
    report = parse_report(content, path)
    say(f"{path} holds report {report.id}. Without the bundle, its pages and sign-offs are not checked.")
    _say_identity(report, content)
    return report


def _say_identity(report: Report, report_json: bytes) -> None:
    say(f"Verdict: {report.verdict}\nSHA-256 of {REPORT_JSON}: {digest(report_json)}")
