"""`reportgen signoff`."""

from typing import Annotated, Literal

from typer import Option

from reportgen.commands.flags import Place, ReportId, Templates, TrackingUri
from reportgen.commands.terminal import say, say_all, step


def signoff(
    folder: Place,
    by: Annotated[str, Option(metavar="NAME", help="Who decides.")],
    role: Annotated[str, Option("--role", metavar="ROLE", help="One of report.signers, if those are set.")],
    decision: Annotated[Literal["approve", "reject"], Option(help="What they decide.")],
    note: Annotated[
        str | None, Option(metavar="TEXT", help="Why. Needed to approve a report that did not pass.")
    ] = None,
    conditions: Annotated[
        list[str] | None,
        Option("--condition", metavar="TEXT", help="A term of the approval. Repeat for more."),
    ] = None,
    review_by: Annotated[
        str | None,
        Option(metavar="DATE", help="The last day on which the approval holds, as year-month-day."),
    ] = None,
    override: Annotated[
        bool, Option("--override", help="Set aside a colleague's rejection in this role. Needs --note.")
    ] = False,
    report_id: ReportId = None,
    templates: Templates = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Record a decision on a report, and write the signed copy.

    Records are only ever added. This is a record, not proof of identity. With REPORTGEN_SEAL_KEY set, the
    signed copy is sealed.
    """
    from reportgen.approval.answer import Answer
    from reportgen.bundle.manifest import SIGNED_PDF
    from reportgen.commands.summary import say_signoffs
    from reportgen.workflows.signoff import sign

    answer = Answer(by, role, decision, note, conditions or None, review_by, override)
    with step("Recording the sign-off"):
        signed = sign(folder, answer, report_id, templates, tracking_uri)
    say_signoffs(signed.decisions)
    if SIGNED_PDF in signed.bundle.files:
        say(f"The signed copy is {signed.bundle.folder / SIGNED_PDF}")
    say_all(signed.remarks)
