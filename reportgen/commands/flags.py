"""Arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

SOURCE = "A file, folder or glob, runs:/ID[/PATH], models:/NAME/7 or models:/NAME@alias."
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
Config = Annotated[Path | None, Option("-c", "--config", metavar="FILE", help="A YAML settings file.")]
Output = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")]
LanguageCode = Annotated[str | None, Option(metavar="en|zh", help="The document's language.")]
TrackingUri = Annotated[
    str | None, Option(metavar="URI", help="The MLflow server. Unset: MLFLOW_TRACKING_URI.")
]
