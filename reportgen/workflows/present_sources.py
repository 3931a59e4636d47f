"""Find where a stored report's sources are today, so that `verify --recompute` can read them."""

from glob import glob
from pathlib import Path

from reportgen.disclosure.redaction import without_folders
from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import Report
from reportgen.settings.paths import absolute, is_uri, paths_in, with_paths
from reportgen.tracking.provenance import judged_version_uri
from reportgen.tracking.uris import is_mlflow_uri, parse


def with_present_sources(report: Report, place: str, source: str | None, version: str | None) -> Report:
    """Return the report with its sources renamed to where they are today, so they can be read again.

    `place` is what the user is verifying, `source` is the value of `--source`, and `version` is the present
    URI of the report's version.
    """
    then, now = (parse(each).name if each else None for each in (judged_version_uri(report), version))
    source = source and absolute(source, Path.cwd())
    if source and report.ranking and not report.settings.data.predict:
        raise ReportgenError("--source names one table, and a comparison has several. Put them beside it.")
    folders = [Path(each).absolute().parent for each in (place, source) if each and not is_uri(each)]
    names = without_folders(paths_in(report.settings).values())

    def present(path: str) -> str:
        if source and path == report.settings.data.source:
            return source
        if is_mlflow_uri(path) and now and parse(path).name == then:
            return path.replace(f"models:/{then}", f"models:/{now}", 1)
        return path if is_uri(path) else _found((path, names.get(path, path)), folders)

    settings, ranking = with_paths(report.settings, present), report.ranking
    if source:
        settings = settings.model_copy(update={"data": settings.data.model_copy(update={"source": source})})
    elif settings.data.source and not (is_uri(settings.data.source) or _exists(settings.data.source)):
        raise ReportgenError(
            f"The report's data, {quoted(report.settings.data.source)}, is not found. Put it beside "
            f"{place}, or name it with --source."
        )
    if ranking:
        entrants = {
            key: tuple(
                each.model_copy(update={"source": each.source and present(each.source)}) for each in of
            )
            for key, of in (("runs", ranking.runs), ("apart", ranking.apart))
        }
        ranking = ranking.model_copy(update={"settings": with_paths(ranking.settings, present), **entrants})
    return report.model_copy(update={"settings": settings, "ranking": ranking})


def _found(names: tuple[str, str], folders: list[Path]) -> str:
    """Return the first path that exists, trying each name in each folder."""
    places = [absolute(name, folder) for name in names for folder in folders]
    return next(filter(_exists, places), places[0] if places else names[0])


def _exists(path: str) -> bool:
    return Path(path).exists() or bool(glob(path, recursive=True))  # noqa: PTH207 - the pattern is absolute
