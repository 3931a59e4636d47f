"""Read several files, runs or versions, and rank them in one Report."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from reportgen.disclosure.prompts import without_prompts
from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.assess import checked_task
from reportgen.evaluation.compare_runs import rank
from reportgen.predictions import Inputs
from reportgen.report.model import Report, Run
from reportgen.report.run_ranking import Apart, Entrant
from reportgen.settings.functions import Functions
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings
from reportgen.tracking.errors import NoPredictionsError, StoreError
from reportgen.tracking.predictions.runs_to_compare import FoundRun, runs_in, runs_named
from reportgen.tracking.uris import is_mlflow_uri, parse
from reportgen.workflows.load_inputs import file_name, load
from reportgen.workflows.own_functions import with_functions
from reportgen.workflows.run import Step


class Source(NamedTuple):
    """One of the models to compare."""

    name: str
    location: str | None
    table: object = None
    """The predictions, if they were given as a table in memory."""
    run: Run | None = None
    is_named: bool = True
    """True if the user named this source, so that a failure to read it is an error.

    A run that a search found and that cannot be read is only listed apart in the report.
    """
    is_finished: bool = True


def compare(
    sources: Sequence[Source],
    settings: Settings,
    metric: str | None = None,
    tracking_uri: str | None = None,
    step: Step = nullcontext,
    functions: Functions | None = None,
) -> Report:
    about_one_model = ("approval", "report.signers", "report.request", "report.title", "report.sections")
    settings = load_settings(settings, dict.fromkeys(about_one_model))
    if settings.tuning and not (settings.data.predict or is_mlflow_uri(settings.tuning.source)):
        raise ReportgenError(
            f"tuning.source: {quoted(Path(settings.tuning.source).name)} holds one model's scores, which "
            "would set every run's thresholds. Leave it out with --set tuning=null: a run's own logged "
            "tuning rows are used."
        )
    for name, one in settings.datasets.items():
        if one.source and not settings.data.predict:
            raise ReportgenError(
                f"datasets.{name}.source: {quoted(Path(one.source).name)} would give every run the same "
                "scores. Remove it to use each run's logged set of that name."
            )
    _check_can_rank(metric, settings, functions or {})
    read: list[tuple[Entrant, Inputs]] = []
    unread: list[Apart] = []
    for position, source in enumerate(sources, 1):
        run = source.run
        entrant = Entrant(name=source.name, source=source.location, parameters=run.parameters if run else {})
        if not source.is_finished:
            unread.append(Apart(**dict(entrant), reason="run-not-finished"))
            continue
        try:
            with step(f"Reading {position} of {len(sources)}: {source.name}"):
                read.append((entrant, _read(source, settings, tracking_uri, functions)))
        except NoPredictionsError:
            metrics = run.metrics if run else {}
            unread.append(Apart(**dict(entrant), reason="no-predictions", logged_metrics=metrics))
        except StoreError:
            raise
        except ReportgenError as error:
            if source.is_named:
                raise ReportgenError(f"{source.name}: {error}") from None
            unread.append(Apart(**dict(entrant), reason="unusable", detail=str(error)))
    return without_prompts(rank(read, unread, settings, metric, step))


def _check_can_rank(key: str | None, settings: Settings, functions: Functions) -> None:
    """Refuse to rank by a metric of the team's own that cannot tell the runs apart."""
    if (asked := settings.metrics.get(key or "")) is None or not asked.is_defined:
        return
    if asked.better is None:
        why = f"it has no direction. Set metrics.{key}.better."
    elif asked.function and key not in functions:
        why = "no report or settings file holds its Python function. Pass it to reportgen.compare(metrics=)."
    elif asked.mean_of and settings.data.predict:
        why = "with data.predict they all share its column. Compare each run's own predictions."
    else:
        return
    raise ReportgenError(f"--metric: {key} cannot rank the runs, as {why}")


def compare_again(report: Report, tracking_uri: str | None) -> Report:
    """Repeat a stored comparison from its sources, for `verify --recompute`."""
    assert report.ranking is not None
    named = {each.name: each.source for each in (*report.ranking.runs, *report.ranking.apart)}
    if None in named.values():
        raise ReportgenError("A run was compared from a table in memory, so it has no source to read again.")
    # A run that was unfinished then is left out again. That it has finished since is no fault of the report.
    unfinished = {each.name for each in report.ranking.apart if each.reason == "run-not-finished"}
    sources = [
        each._replace(is_named=False, is_finished=each.name not in unfinished)
        for each in _named(named, tracking_uri)
    ]
    settings = load_settings(report.ranking.settings, {"report.logo": None})
    return compare(sources, settings, report.ranking.metric, tracking_uri)


def find_sources(
    given: Sequence[object] | Mapping[str, object],
    experiment: str | None = None,
    condition: str | None = None,
    tracking_uri: str | None = None,
) -> list[Source]:
    """Return the sources to compare, each named by its key in the mapping or its version, run or file."""
    if condition and not experiment:
        raise ReportgenError("--filter chooses among the runs of an experiment. Add --experiment NAME.")
    if bool(experiment) == bool(given):
        raise ReportgenError(
            "Name the sources to compare, as in reportgen compare a.csv b.csv, or else --experiment NAME."
        )
    if experiment:
        found = [_in_mlflow(each, is_named=False) for each in runs_in(experiment, condition, tracking_uri)]
    else:
        found = list(_named(given, tracking_uri))
    return _with_unique_names(list({each.location or each.name: each for each in found}.values()))


def _named(given: Sequence[object] | Mapping[str, object], tracking_uri: str | None) -> Iterator[Source]:
    pairs = list(given.items()) if isinstance(given, Mapping) else [("", each) for each in given]
    uris = [each for _name, each in pairs if is_mlflow_uri(each)]
    found = runs_named(uris, tracking_uri) if uris else {}
    for position, (name, each) in enumerate(pairs, 1):
        if is_mlflow_uri(each):
            is_one = len(found[each]) == 1
            for source in (_in_mlflow(one, is_named=is_one) for one in found[each]):
                yield source._replace(name=str(name)) if name and is_one else source
        elif isinstance(each, str | os.PathLike):
            location = str(load_settings(None, {"data.source": each}).data.source)
            yield Source(str(name) or file_name(location) or location, location)
        else:
            yield Source(str(name) or f"table {position}", None, each)


def _in_mlflow(found: FoundRun, *, is_named: bool) -> Source:
    origin = found.origin
    run, version, path = origin.run, origin.version, parse(origin.location).path
    name = f"{version.name} {version.version}" if version else (run and run.name) or origin.location
    return Source(f"{name}/{path}" if path else name, origin.location, None, run, is_named, found.is_finished)


def _with_unique_names(sources: list[Source]) -> list[Source]:
    """Make names unique: add the start of a run's id, or as many of a file's folders as it takes."""
    plain, depth = sources, 1
    while max((counts := Counter(each.name for each in sources)).values()) > 1:
        depth += 1
        sources = [
            each._replace(name=_longer_name(first, depth, position)) if counts[each.name] > 1 else each
            for position, (first, each) in enumerate(zip(plain, sources, strict=True), 1)
        ]
    return sources


def _longer_name(source: Source, depth: int, position: int) -> str:
    if source.run and depth == 2:
        return f"{source.name} ({source.run.id[:8]})"
    parts = Path(source.location).parts if source.location and not source.run else ()
    return "/".join(parts[-depth:]) if depth < len(parts) else f"{source.name} ({position})"


def _read(
    source: Source, settings: Settings, tracking_uri: str | None, functions: Functions | None
) -> Inputs:
    """Read one source. With `data.predict` the source is a model, which scores the table `data.source`."""
    own: dict[str, object] = {"model.name": source.name, "model.version": None, "model.uri": None}
    if settings.data.predict:
        own["model.uri"] = source.location
    elif settings.tuning and settings.tuning.artifact and is_mlflow_uri(source.location):
        own |= {"data.source": source.location, "tuning.source": source.location}
    else:
        own |= {"data.source": source.location, "tuning": None}
    inputs = with_functions(load(load_settings(settings, own), source.table, tracking_uri), functions)
    checked_task(inputs)
    return inputs
