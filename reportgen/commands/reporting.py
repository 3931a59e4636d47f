"""What `run`, `compare` and `recheck` share: make a Report, say it, write it and attach it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.bundle.formats import parse_formats
from reportgen.commands.terminal import say, step
from reportgen.rendering.pdf.printer import Printer

if TYPE_CHECKING:
    from reportgen.report.model import Report
    from reportgen.workflows.basis import Basis

_REPORTING = ("run", "compare", "recheck")


def changes(flags: Mapping[str, object], assignments: Iterable[str] | None) -> dict[str, object]:
    from reportgen.settings.overrides import parse_assignment

    return {name: value for name, value in flags.items() if value} | dict(
        map(parse_assignment, assignments or [])
    )


def say_policy(basis: "Basis") -> None:
    if basis.policy:
        say(f"Using the model's policy of {basis.policy.at:%Y-%m-%d}.")


def printer_ahead(arguments: Sequence[str]) -> AbstractContextManager[Printer | None]:
    """Started before the arguments are parsed, which takes a while, if a PDF plainly follows."""
    is_usual = not any(each.startswith(("--format", "--help", "-h")) for each in arguments)
    return Printer() if arguments and arguments[0] in _REPORTING and is_usual else nullcontext()


def deliver(
    make: Callable[[], "Report"],
    folder: Path,
    formats: str,
    tracking_uri: str | None,
    started: Printer | None,
    *,
    attach: bool,
) -> int:
    """Returns the verdict's exit code."""
    kinds = parse_formats(formats)
    # WeasyPrint loads on the other core, beside the libraries that `make` needs.
    with nullcontext(started) if started else Printer(warm="pdf" in kinds) as printer:
        from reportgen.bundle.folder import check_unsigned, write_bundle
        from reportgen.commands.attach import attach_and_say
        from reportgen.commands.summary import EXIT_CODES, say_files, say_summary

        check_unsigned(folder)
        say_summary(report := make())
        with step("Writing the report"):
            bundle = write_bundle(report, folder, kinds, printer=printer)
    say_files(bundle)
    if attach:
        attach_and_say(bundle, None, tracking_uri)
    return EXIT_CODES[report.verdict]
