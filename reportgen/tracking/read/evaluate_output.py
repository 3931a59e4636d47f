"""The table that `mlflow.models.evaluate` leaves: the features, then the target, then the model's answer."""

from typing import TYPE_CHECKING

from reportgen.errors import ReportgenError
from reportgen.sources.column_names import output_candidates
from reportgen.sources.formats.table import Table
from reportgen.tracking.logged_format import LoggedRoles
from reportgen.tracking.read.datasets import columns_of

if TYPE_CHECKING:
    from mlflow.entities import Run

_TABLE = "eval_results_table.json"
_OF_A_METRIC = ("/score", "/justification")
_TASKS = {"accuracy_score": None, "mean_absolute_error": "regression"}


def evaluated_roles(path: str, table: Table, run: "Run") -> LoggedRoles | None:
    """None for any other table."""
    prefix, metrics = path.removesuffix(_TABLE), run.data.metrics
    tasks = [task for key, task in _TASKS.items() if prefix + key in metrics]
    if not path.endswith(_TABLE) or len(tasks) != 1:
        return None
    names = [name for name in table.names if not name.endswith(_OF_A_METRIC)]
    datasets = run.inputs.dataset_inputs if run.inputs else []
    given = {"target", *(name for each in datasets for name in columns_of(each.dataset))}
    if not (places := [at for at, name in enumerate(names[:-1]) if name in given]):
        return None
    label, predicted = names[places[-1] : places[-1] + 2]
    rows, evaluated = table.read([label])[label].rows, metrics.get(f"{prefix}example_count")
    if evaluated not in (None, rows):
        raise ReportgenError(
            f"{table.origin.location}: has {rows:,} rows, but the last evaluation had {evaluated:,.0f}. "
            "MLflow adds each evaluation in a run to the same table. Give each its own run."
        )
    # A score that was passed along with the features says more than the predicted label does.
    has_score = bool(output_candidates(names[: places[-1]], label))
    return LoggedRoles(task=tasks[0], label=label, predicted=None if has_score else predicted)
