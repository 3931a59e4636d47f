"""Find the importances and the figures that explain a model as a whole.

They are known by their names. Any other file may show one person's data, or results on the training rows.
"""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from reportgen.errors import ReportgenError
from reportgen.report.model_account import LARGEST_VALUE, Importances, LoggedPicture, ModelInput, PictureKind
from reportgen.sources.pictures import SUFFIXES, read_picture
from reportgen.tracking.account.run_listing import RunListing

MOST_PICTURES = 4
_MOST_BYTES = 2_000_000
_LARGEST_KEPT = 20
_ABOUT_CASES = re.compile(
    r"\b(waterfall|force|decision plot|local|lime|ice|individual|instance|id|(row|case|sample|example)s?"
    r"|(customer|client|user|patient|person|applicant)s? \d+|sampling|(?<!feature )importance weights?)\b"
)
# Tuners such as Optuna log the importance of each parameter, which says nothing of the model's inputs.
_ABOUT_TUNING = re.compile(r"\b((hyper ?)?param(eter)?s?|hparams?|optuna)\b")
# A rank or a spread would be drawn as if it were the importance itself.
_NO_AMOUNT = re.compile(r"\b(ranks?|order|std(d?ev)?|sd|se|variance|cum(sum|ulative)?)\b")
_IMPORTANCE = re.compile(r"\bimportances?\b")
_KINDS: dict[PictureKind, re.Pattern[str]] = {
    # The folder may supply the word SHAP, as in `model_explanations_shap/summary_bar_plot.png`.
    "shap": re.compile(r"\bshap\b.*\b(summary|beeswarm)\b[^/]*$|\b(summary|beeswarm)\b[^/]*\bshap\b[^/]*$"),
    "importance": re.compile(r"\bimportances?\b[^/]*$"),
    "dependence": re.compile(r"\b(partial dependence|pdp)\b[^/]*$"),
}
# How often the trees split on an input says least about its effect, so such a file is the last choice.
_PREFERRED = ("permutation", "shap", "gain", "")
_COUNTS_SPLITS = re.compile(r"\b(weight|split)\b")
_NAMES_INPUTS = re.compile(r"(feature|variable|input|column|name|index)s?( names?)?|")


def importances_in(files: RunListing, inputs: Sequence[ModelInput]) -> Importances | None:
    names = {path: _words(path.rpartition("/")[2]) for path in _tables(files) if _is_about_model(path)}
    paths = [path for path, name in names.items() if _IMPORTANCE.search(name) and not _NO_AMOUNT.search(name)]
    if not paths:
        return None
    path = min(paths, key=_preference)
    values = _values(files.read(path, _MOST_BYTES).decode("utf-8-sig"), is_csv=path.lower().endswith(".csv"))
    if not all(abs(value) < LARGEST_VALUE for value in values.values()):
        raise ReportgenError(f"{path} has an importance that is no number.")
    if not any(values.values()):
        return None
    # LightGBM writes an underscore for each space in a name.
    spelled = {key: each.name for each in inputs for key in (each.name.replace(" ", "_"), each.name)}
    largest = sorted(values, key=lambda name: -abs(values[name]))[:_LARGEST_KEPT]
    return Importances(
        file=PurePosixPath(path).name,
        largest=tuple((spelled.get(name, name), values[name]) for name in largest),
        count=len(values),
        total=sum(values.values()) if min(values.values()) >= 0 else None,
    )


def picture_paths(files: RunListing, *, has_chart: bool) -> list[str]:
    """Return the figures to show. Autolog's drawings of its importance files give way to our chart."""
    drawn = {path.rpartition(".")[0] for path in _tables(files) if has_chart}
    pictures = [path for path in files.sizes if path.lower().endswith(SUFFIXES)]
    kinds = {path: _kind(path) for path in pictures if path.rpartition(".")[0] not in drawn}
    by_kind = [[path for path in kinds if kinds[path] == kind] for kind in _KINDS]
    # One of each kind is taken before a second of any.
    chosen = sorted((at, kind, path) for kind, paths in enumerate(by_kind) for at, path in enumerate(paths))
    return [path for *_order, path in chosen[:MOST_PICTURES]]


def read_logged_picture(files: RunListing, path: str) -> LoggedPicture:
    kind = _kind(path)
    assert kind is not None
    picture = read_picture(files.read(path, _MOST_BYTES), path)
    if picture.size > _MOST_BYTES:
        raise ReportgenError(f"{path} is too large to store.")
    return LoggedPicture(file=PurePosixPath(path).name, kind=kind, picture=picture)


def _tables(files: RunListing) -> list[str]:
    return [path for path in files.sizes if path.lower().endswith((".json", ".csv"))]


def _kind(path: str) -> PictureKind | None:
    words = _words(path)
    named = next((kind for kind, pattern in _KINDS.items() if pattern.search(words)), None)
    return named if _is_about_model(path) else None


def _is_about_model(path: str) -> bool:
    return not any(other.search(_words(path)) for other in (_ABOUT_CASES, _ABOUT_TUNING))


def _words(path: str) -> str:
    """Return a path in small letters, with spaces between its words and numbers."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", path)
    return re.sub(r"[^a-z\d/]+", " ", spaced.lower()).strip()


def _preference(path: str) -> tuple[bool, int]:
    words = _words(path)
    return bool(_COUNTS_SPLITS.search(words)), next(n for n, word in enumerate(_PREFERRED) if word in words)


def _values(text: str, *, is_csv: bool) -> dict[str, float]:
    """Read a mapping of inputs to numbers, or a table as `to_csv` and `log_table` write one."""
    if is_csv:
        head, *rows = filter(None, csv.reader(text.splitlines()))
        return _from_table(head, rows)
    content = json.loads(text)
    if content.keys() == {"columns", "data"}:
        return _from_table(content["columns"], content["data"])
    return {name: float(value) for name, value in content.items()}


def _from_table(head: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, float]:
    columns = [_words(str(name)) for name in head]
    # The last such column is taken, because pandas writes its index first.
    names = max(at for at, name in enumerate(columns[:-1]) if _NAMES_INPUTS.fullmatch(name))
    later = [at for at in range(names + 1, len(columns)) if not _NO_AMOUNT.search(columns[at])]
    value = next((at for at in later if _IMPORTANCE.search(columns[at])), None)
    if value is None and len(later) != 1:
        raise ReportgenError("It is unclear which column holds the importances.")
    found = {str(row[names]): float(row[value or later[0]]) for row in rows}
    if len(found) < len(rows):
        raise ReportgenError("An input is listed several times.")
    return found
