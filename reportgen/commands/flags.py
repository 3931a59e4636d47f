"""The arguments and flags that several commands share, and the check that a flag is given only once."""

from copy import copy
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option
from typer.core import TyperCommand, TyperOption

from reportgen.errors import ReportgenError, listed

SOURCE = "A file, folder or glob, runs:/ID[/PATH], models:/NAME/7 or models:/NAME@alias."
FORMATS = "The documents to make, of html, pdf, docx, md and junit; json makes none."
FOLDER = Path("report")

Place = Annotated[
    str,
    Argument(
        metavar="DIR|URI", help="The folder that reportgen run wrote, models:/NAME/7 or models:/NAME@alias."
    ),
]
ReportId = Annotated[
    str | None,
    Option("--report", metavar="ID", help="One of the version's reports. Unset: its report of record."),
]
Templates = Annotated[
    Path | None, Option(metavar="DIR", help="Templates that replace the shipped ones of the same name.")
]
Trust = Annotated[
    Path | None,
    Option(metavar="CERTIFICATE", help="Require a seal by this certificate, or by one that it issued."),
]
Config = Annotated[
    Path | None,
    Option("-c", "--config", metavar="FILE", help="A YAML settings file, in place of any policy."),
]
Output = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")]
LanguageCode = Annotated[str | None, Option(metavar="en|zh", help="The document's language.")]
TrackingUri = Annotated[
    str | None, Option(metavar="URI", help="The MLflow server. Unset: MLFLOW_TRACKING_URI.")
]
Label = Annotated[str | None, Option(metavar="COL", help="The column with the truth.")]
Score = Annotated[str | None, Option(metavar="COL", help="The column with the score.")]
Predicted = Annotated[str | None, Option(metavar="COL", help="The column with predicted labels or numbers.")]
Positive = Annotated[str | None, Option(metavar="VALUE", help="The label that should be flagged.")]
Task = Annotated[
    Literal["binary", "multiclass", "regression", "multilabel", "graded"] | None,
    Option(help="The kind of model. Unset: inferred where it is plain."),
]
Thresholds = Annotated[
    list[str] | None,
    Option("--threshold", metavar="T", help="Flag a score at or above T. Repeat for more; the first leads."),
]
Slices = Annotated[
    list[str] | None, Option("--slice", metavar="COL", help="Also report by this column. Repeat for more.")
]
Formats = Annotated[str, Option("--format", metavar="LIST", help=FORMATS)]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Any setting, as in data.missing=drop. Repeat for more."),
]
Attach = Annotated[bool, Option("--attach", help="Upload the report to its MLflow run.")]


class SingleValuesCommand(TyperCommand):
    """A command that refuses several values for a flag that takes one. Typer would silently keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A first pass parses copies of the options that collect every value given.
        options = [copy(param) for param in self.get_params(ctx) if isinstance(param, TyperOption)]
        single = [option for option in options if not (option.multiple or option.is_flag)]
        for option in single:
            option.multiple = True
        collecting = TyperCommand(self.name, params=[*options], add_help_option=False)
        given = collecting.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            if len(values := dict.fromkeys(given.get(str(option.name), ()))) > 1:
                flag = max(option.opts, key=len)
                raise ReportgenError(f"{flag} takes one value, but found {listed(values)}. Give it once.")
        return super().parse_args(ctx, args)
