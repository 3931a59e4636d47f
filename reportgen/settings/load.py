"""Build valid Settings from a file or a mapping and overrides, or list every mistake in one message."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.settings.criteria import BAND, PSI
from reportgen.settings.data_sections import TEST, DataSettings
from reportgen.settings.grades import GRADED, grade_key
from reportgen.settings.keys import Key, fields, section_at
from reportgen.settings.model import Settings, threshold_name
from reportgen.settings.own_metrics import MAX_METRICS, USUAL_MEANINGS, MetricSettings
from reportgen.settings.paths import is_uri, make_paths_absolute
from reportgen.settings.validation_messages import found, not_a_number, problem, problems
from reportgen.settings.yaml_text import MAX_DEPTH, TOO_DEEP, parse_yaml, read_yaml
from reportgen.stats.metrics.registry import SHIPPED, Registry

_PROBLEMS_LISTED = 50
_SHORT_NAMES = {name: ("data", name) for name in fields(DataSettings)} | {"language": ("report", "language")}
_MAIN_KEYS = {"model": "uri", "champion": "source", "tuning": "source"}
# A key is split at each dot that is not between digits, as the one in "champion.thresholds.0.7" is.
_SEPARATOR = re.compile(r"(?<!\d)\.|\.(?!\d)")

SettingsLike = str | Path | Mapping[str, Any] | Settings | None
Tree = dict[str, Any]


def load_settings(settings: SettingsLike, overrides: Mapping[str, object]) -> Settings:
    """Read and validate the settings, with the overrides laid over them.

    An override is named by a dotted key or a flag's name, and a value of None unsets the key. Paths in a file
    are relative to that file, and all other paths to the working directory.
    """
    file = Path(settings) if isinstance(settings, str | os.PathLike) else None
    given = _plain(read_yaml(file) if file else settings) or {}
    if not isinstance(given, dict):
        raise ReportgenError(f"{file or 'settings'}: {found(given)}. Give sections such as data and gates.")
    if file:
        make_paths_absolute(given, file.parent.resolve())
    mistakes = _name_listed_thresholds(given)
    if overrides.get("predicted") and "score" not in overrides:
        # A binary task prefers a score to predicted labels, so the file's score would silently win over
        # --predicted.
        apply_override(given, "score", None)
    for name, value in overrides.items():
        apply_override(given, name, _plain(value))
        mistakes += _name_listed_thresholds(given)
    make_paths_absolute(given, Path.cwd())
    _drop_unset(given)
    _respell_threshold_names(given)
    _respell_grades(given)
    mistakes += _broken_references(given)
    metrics, faulty = _own_metrics(given)
    mistakes += faulty
    try:
        valid = Settings.model_validate(given, context=metrics)
    except ValidationError as error:
        raise _refusal(problems(error, given) + mistakes, file) from None
    if mistakes:
        raise _refusal(mistakes, file)
    return valid


def _own_metrics(given: Tree) -> tuple[Registry | None, list[str]]:
    """Return the metrics that gates and rules may name, and the mistakes in the keys of the team's own.

    If a definition is faulty there is no registry, so that the gates on it add no mistakes of their own. Nor
    is there one for grades, since only the data shows what kind each is. Their gates are checked later.
    """
    metrics = SHIPPED
    for key, entry in islice(_part(given, "metrics").items(), MAX_METRICS):
        try:
            metric = MetricSettings.model_validate(entry).as_metric(key)
        except ValidationError:
            return None, []
        if fault := next(metrics.problems(metric), None):
            return None, [problem(("metrics", key), fault)]
        metrics = metrics.extended([metric])
    return None if _is_graded(given) or _may_gate_a_runs_grade(given, metrics) else metrics, []


def _may_gate_a_runs_grade(given: Tree, metrics: Registry) -> bool:
    """Tell whether a gate names an unknown metric of an MLflow source, which may be an evaluation run."""
    source = _part(given, "data").get("source") or _part(given, "model").get("uri")
    named = (str(gate.get("metric")) for _, gate in _entries(given, "gates"))
    return "task" not in given and is_uri(str(source)) and any(key not in metrics for key in named)


def _is_graded(given: Tree) -> bool:
    return given.get("task") == GRADED or bool(_part(given, "data").get("grades"))


def _respell_grades(given: Tree) -> None:
    """Let gates and `metrics` name a grade by its column, where that cannot be a key as it is."""
    if not _is_graded(given):
        return
    entries = _part(given, "metrics")
    defined = {PSI, *(key for key, entry in _entries(given, "metrics") if {*entry} & {*USUAL_MEANINGS})}

    def respelt(name: str) -> str:
        return name if name in defined else grade_key(name)

    for _, gate in _entries(given, "gates"):
        if isinstance(gate.get("metric"), str):
            gate["metric"] = respelt(gate["metric"])
    if entries:
        given["metrics"] = {respelt(key): entry for key, entry in entries.items()}


def _plain(value: Any, depth: int = 0) -> Any:
    """Return a copy that is made only of dicts, lists and scalars, whatever Python objects were passed."""
    if depth > MAX_DEPTH:
        raise ReportgenError(f"settings: {TOO_DEEP}")
    if isinstance(value, BaseModel):
        value = value.model_dump(exclude_defaults=True)
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(inner, depth + 1) for inner in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _name_listed_thresholds(given: dict[str, Any]) -> list[str]:
    """Turn a list of thresholds into a mapping by name, in place, and return the mistakes found.

    Overrides and references to thresholds then have only one form to deal with.
    """
    if not isinstance(listed := given.get("thresholds"), list):
        return []
    given["thresholds"], mistakes = {}, []
    for value in listed:
        try:
            given["thresholds"][threshold_name(float(value))] = value
        except (TypeError, ValueError, OverflowError):
            rule = "a rule needs a name. Write thresholds: {review: {capacity: 0.02}}."
            mistakes.append(
                problem(("thresholds",), rule if isinstance(value, dict) else not_a_number(value))
            )
    return mistakes


def _drop_unset(given: dict[str, Any], key: Key = ()) -> None:
    """Remove each known key that has no value. A gate or slice with no value stays, so that it is refused."""
    section = section_at(key)
    for name, value in list(given.items()):
        if value is None and section and name in fields(section):
            del given[name]
        elif isinstance(value, dict):
            _drop_unset(value, (*key, name))


def _refusal(mistakes: list[str], file: Path | None) -> ReportgenError:
    if len(mistakes) == 1:
        return ReportgenError(mistakes[0])
    more = [f"and {len(mistakes) - _PROBLEMS_LISTED:,} more"] if len(mistakes) > _PROBLEMS_LISTED else []
    heading = f"{len(mistakes):,} mistakes in the settings" + (f" ({file}):" if file else ":")
    return ReportgenError("\n  ".join([heading, *mistakes[:_PROBLEMS_LISTED], *more]))


def parse_assignment(assignment: str) -> tuple[str, object]:
    """Split a `--set key.path=value` argument into its key and its value.

    The value is text, unless it opens with a bracket or a quote and is then YAML. An empty value gives None.
    """
    key, equals, value = (part.strip() for part in assignment.partition("="))
    if not (key and equals):
        raise ReportgenError(
            f"--set: found {quoted(assignment)}. Write key.path=value, as in data.id=case_id."
        )
    if value in ("", "null") or value[0] in "[{'\"":
        return key, parse_yaml(value, f"--set {quoted(key)}")
    return key, value


def overridden(settings: Settings, values: Mapping[str, object]) -> Settings:
    """Return the settings with these values set by dotted key. This is for values that the program found.

    Unlike `load_settings`, it does not resolve paths, check references or reword errors for the user.
    """
    given = settings.model_dump(exclude_defaults=True)
    for name, value in values.items():
        apply_override(given, name, value)
    return Settings.model_validate(given)


def apply_override(given: dict[str, Any], name: str, value: Any) -> None:
    """Set one override in the settings tree. Its name is a dotted key, or a short name such as `label`."""
    if name == "slices" and isinstance(value, str | list):
        for column in [value] if isinstance(value, str) else value:
            _assign(given, ("slices", str(column), "column"), column)
    elif name == "thresholds" and isinstance(value, str | int | float):
        given[name] = [value]
    elif name in _MAIN_KEYS and isinstance(value, str):
        _assign(given, (name, _MAIN_KEYS[name]), value)
    else:
        _assign(given, _SHORT_NAMES.get(name) or tuple(_SEPARATOR.split(name)), value)


def _assign(given: dict[str, Any], key: Key, value: object) -> None:
    """Set the value at a key. A mapping is merged into a section, while any other value replaces the old."""
    if isinstance(value, Mapping) and value and "thresholds" not in key and section_at(key):
        for name, inner in value.items():
            _assign(given, (*key, name), inner)
        return
    for name in key[:-1]:
        if not isinstance(given.get(name), dict):
            if value is None:
                return
            given[name] = {}
        given = given[name]
    if value is None and key[-1] in given:
        del given[key[-1]]
    else:
        given[key[-1]] = value


def _respell_threshold_names(given: Tree) -> None:
    """Let `0.70` and `5.0` name the thresholds that are called `0.7` and `5`."""

    def respelt(name: Any) -> Any:
        if str(name) not in _part(given, "thresholds"):
            with suppress(TypeError, ValueError, OverflowError):
                return threshold_name(float(name))
        return name

    holders = [(given, "operating"), *((gate, "threshold") for _, gate in _entries(given, "gates"))]
    for holder, key in holders:
        if key in holder:
            holder[key] = respelt(holder[key])
    if own := _part(_part(given, "champion"), "thresholds"):
        given["champion"]["thresholds"] = {respelt(name): value for name, value in own.items()}


def _broken_references(given: Tree) -> Iterator[str]:
    """Yield a mistake for each setting that names or needs another that is missing.

    This works on the raw tree, so that these mistakes are listed together with those that validation finds.
    Default thresholds and a run's logged slices depend on the data, and are checked later.
    """
    thresholds = list(_part(given, "thresholds"))
    for place, name in _thresholds_named(given):
        if thresholds and isinstance(name, str) and name not in thresholds:
            yield problem(place, f"no threshold {quoted(name)}. {suggestion(name, thresholds)}")
    slices, source = list(_part(given, "slices")), _part(given, "data").get("source")
    slices_are_final = slices and isinstance(source, str) and not is_uri(source)
    slices += [BAND] if given.get("bands") else []
    for name, gate in _entries(given, "gates"):
        wanted = gate.get("slice")
        if slices_are_final and isinstance(wanted, str) and wanted not in slices:
            yield problem(
                ("gates", name, "slice"), f"no slice {quoted(wanted)}. {suggestion(wanted, slices)}"
            )
        if "max_worsening" in gate and "against" not in gate and "champion" not in given:
            yield problem(
                ("gates", name, "max_worsening"),
                "no champion to compare with. Set champion, name a data set in against, or use at_least.",
            )
    if TEST in _part(given, "datasets"):
        yield problem(("datasets", TEST), "this name is kept for the rows of data. Choose another.")
    for group, field in (("gates", "metric"), ("thresholds", "best")):
        for name, entry in _entries(given, group):
            if SHIPPED[key := str(entry.get(field))].needs == "costs" and "costs" not in given:
                yield problem(
                    (group, name, field), f'"{key}" needs costs. Set costs.false_positive and false_negative.'
                )


def _thresholds_named(given: Tree) -> Iterator[tuple[Key, object]]:
    yield ("operating",), given.get("operating")
    for name, gate in _entries(given, "gates"):
        yield ("gates", name, "threshold"), gate.get("threshold")
    for name in _part(_part(given, "champion"), "thresholds"):
        yield ("champion", "thresholds", name), name


def _part(tree: Tree, name: str) -> Tree:
    part = tree.get(name)
    return part if isinstance(part, dict) else {}


def _entries(tree: Tree, name: str) -> list[tuple[str, Tree]]:
    return [(key, entry) for key, entry in _part(tree, name).items() if isinstance(entry, dict)]
