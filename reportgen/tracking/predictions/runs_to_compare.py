"""Find the runs that `compare` ranks: those of an experiment, or the trials that are nested in a run."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.report.model import Origin
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import cause_of
from reportgen.tracking.predictions.find_in_run import RunSearch
from reportgen.tracking.predictions.traces.evaluation_runs import is_evaluation
from reportgen.tracking.provenance import origin_of
from reportgen.tracking.uris import PAGE_SIZE, Target, all_pages, resolve

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_PARENT = "mlflow.parentRunId"


class FoundRun(NamedTuple):
    origin: Origin
    is_finished: bool


def runs_in(experiment: str, condition: str | None, tracking_uri: str | None) -> list[FoundRun]:
    """Return the experiment's runs that meet the condition, oldest first.

    A parent run that meets it brings in all its trials, unless some of the trials meet it themselves.
    """
    with connect(tracking_uri) as client:
        if (found := client.get_experiment_by_name(experiment)) is None or found.lifecycle_stage != "active":
            names = (each.name for each in client.search_experiments(max_results=PAGE_SIZE))
            raise ReportgenError(
                f"--experiment: there is no experiment {quoted(experiment)}. {suggestion(experiment, names)}"
            )
        every = _search(client, found.experiment_id)
        chosen = _matching(client, found.experiment_id, condition) if condition else every
        if not chosen:
            which = f" that meets {quoted(condition)}. Loosen --filter." if every else ". Log some."
            raise ReportgenError(f"The experiment {quoted(experiment)} has no run{which}")
        return [_found(_target(run)) for run in _with_trials(client, chosen, every)]


def runs_named(uris: Sequence[str], tracking_uri: str | None) -> dict[str, list[FoundRun]]:
    """Map each URI to what it names at this moment: one run or version, or the trials nested in a run."""
    with connect(tracking_uri) as client:
        return {uri: _runs_behind(client, resolve(client, uri)) for uri in uris}


def _runs_behind(client: "MlflowClient", target: Target) -> list[FoundRun]:
    if target.run is None or target.is_model or target.path or _has_predictions(client, target.run):
        return [_found(target)]
    every = _search(client, target.run.info.experiment_id)
    return [_found(_target(run)) for run in _with_trials(client, [target.run], every)]


def _with_trials(client: "MlflowClient", chosen: Sequence["Run"], every: Sequence["Run"]) -> Iterator["Run"]:
    """Yield the chosen runs with their nested trials, leaving out parents that hold no predictions."""
    trials: dict[str, list[Run]] = {}
    for run in every:
        trials.setdefault(run.data.tags.get(_PARENT, ""), []).append(run)
    chosen_ids = {run.info.run_id for run in chosen}

    def nested(run: "Run") -> list["Run"]:
        # Each list is removed when it is visited, so that a cycle among the parent tags cannot loop forever.
        return [each for trial in trials.pop(run.info.run_id, []) for each in (trial, *nested(trial))]

    parents = set(trials)
    for run in chosen:
        below = nested(run)
        for each in [run, *([] if any(one.info.run_id in chosen_ids for one in below) else below)]:
            if each.info.run_id not in parents or _has_predictions(client, each):
                yield each


def _has_predictions(client: "MlflowClient", run: "Run") -> bool:
    return is_evaluation(run) or RunSearch(client, _target(run)).logged("test") is not None


def _matching(client: "MlflowClient", experiment_id: str, condition: str) -> list["Run"]:
    from mlflow.exceptions import MlflowException

    try:
        return _search(client, experiment_id, condition)
    except MlflowException as error:
        if error.error_code != "INVALID_PARAMETER_VALUE":
            raise
        raise ReportgenError(
            f"--filter: MLflow refuses {quoted(condition)}: {cause_of(error)}. "
            "Write it as in MLflow's search box, such as \"params.depth = '6' and metrics.loss < 0.3\"."
        ) from None


def _search(client: "MlflowClient", experiment_id: str, condition: str = "") -> list["Run"]:
    return list(all_pages(client.search_runs, [experiment_id], condition, order_by=["start_time ASC"]))


def _target(run: "Run") -> Target:
    return Target(f"runs:/{run.info.run_id}", run)


def _found(target: Target) -> FoundRun:
    """Describe a run for the comparison, and say whether it counts as finished.

    A registered version always does. So does the caller's active run, which cannot have ended yet.
    """
    import mlflow

    run, own = target.run, mlflow.active_run()
    if run is None or target.version or (own and own.info.run_id == run.info.run_id):
        return FoundRun(origin_of(target), is_finished=True)
    return FoundRun(origin_of(target), run.info.status == "FINISHED")
