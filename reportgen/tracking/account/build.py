"""Put together what went into a model, from its run and the description of its saved files."""

import re
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from reportgen.report.model_account import NOT_SET, Build, LoggedDataset
from reportgen.tracking.account.saved_model import SavedModel, class_name
from reportgen.tracking.predictions.find_in_run import context_of, json_fields
from reportgen.tracking.provenance import GIT_COMMIT
from reportgen.tracking.redaction import redacted, redacted_values

if TYPE_CHECKING:
    from mlflow.entities import DatasetInput, Run

_MOST_COMPONENTS = 8
_CLASS_CALLED = re.compile(r"(?<![\w'\"])([A-Z]\w{2,60})\(", re.ASCII)
_HOLDERS = ("Pipeline", "ColumnTransformer", "FeatureUnion")
# A source is named only under these keys. Others hold a query, or the login and path of a script.
_SOURCE_KEYS = ("uri", "url", "path", "table_name", "delta_table_name")
_PATH = re.compile(r"^[/~.]|\\|/.*[/.]")
_YEAR_9999 = 253_370_764_800_000
# These say how a library works or talks, and have no bearing on the model that it makes.
_HOUSEKEEPING = re.compile(
    r"(.*__)?(verbose(_eval)?|verbosity|silent|n_jobs|nthread|num_threads|pre_dispatch)"
)


def build_of(run: "Run | None", saved: SavedModel) -> Build:
    logged = saved.logged
    tags = (run.data.tags if run else {}) | (logged.tags if logged else {})
    parameters = (run.data.params if run else {}) | (logged.params if logged else {})
    trained = logged.creation_timestamp if logged else run and run.info.start_time
    # scikit-learn's autolog tags the run, which may also have trained a model of another library.
    autologged = class_name(tags.get("estimator_class")) if saved.flavour in ("", "sklearn") else ""
    within = _CLASS_CALLED.findall(parameters.get("steps") or parameters.get("estimator", ""))
    components = [name for name in dict.fromkeys(within) if name not in _HOLDERS] if autologged else []
    datasets = map(_dataset, run.inputs.dataset_inputs if run and run.inputs else ())
    return Build(
        flavour=saved.flavour,
        estimator=saved.model_class or autologged,
        components=tuple(components[:_MOST_COMPONENTS]),
        libraries=saved.libraries,
        inputs=saved.inputs,
        datasets=tuple(sorted(datasets, key=lambda one: (not one.is_training, one.name, one.digest))),
        trained_on=datetime.fromtimestamp(trained / 1000, UTC).date()
        if trained and 0 < trained < _YEAR_9999
        else None,
        commit=redacted(tags.get(GIT_COMMIT, "")),
        parameters=redacted_values(parameters),
    )


def changed_parameters(ours: Build, theirs: Build) -> tuple[str, ...]:
    """Return the names whose values differ. Nothing is known to differ from a run that logged none."""
    if not (ours.parameters and theirs.parameters):
        return ()
    names = sorted(
        name for name in {*ours.parameters, *theirs.parameters} if not _HOUSEKEEPING.fullmatch(name)
    )
    return tuple(name for name in names if _value(ours, name) != _value(theirs, name))


def _value(build: Build, name: str) -> str:
    """Return a value in a form in which `1` and `1.0` are the same."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", build.parameters.get(name, NOT_SET))


def _dataset(logged: "DatasetInput") -> LoggedDataset:
    dataset = logged.dataset
    source = json_fields(dataset.source)
    place = next((source[key] for key in _SOURCE_KEYS if isinstance(source.get(key), str)), "")
    rows, columns = _size(json_fields(dataset.profile))
    return LoggedDataset(
        name=_last_part(dataset.name) if _PATH.search(dataset.name) else redacted(dataset.name),
        use=redacted(context_of(logged)),
        rows=rows,
        columns=columns,
        source=_last_part(place),
        digest=dataset.digest,
    )


def _last_part(place: str) -> str:
    """Return the name of the file or folder that a path or an address ends in."""
    path = re.sub(r"^[\w+.:-]+://[^/]*|[?;].*", "", redacted(place))
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


def _size(profile: dict[str, object]) -> tuple[int | None, int | None]:
    """Return the rows and columns from the profile of a table, of an array or of a Spark table."""
    match profile:
        case {"num_rows": int(rows), "num_elements": int(cells)} if rows > 0:
            return rows, cells // rows
        case {"features_shape": [int(rows), int(columns)]}:
            return rows, columns
        case {"num_rows": int(rows)} | {"features_shape": [int(rows), *_]} | {"approx_count": int(rows)}:
            return rows, None
    return None, None
