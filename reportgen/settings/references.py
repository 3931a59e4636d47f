"""Checks on settings that name or need other settings.

They run before validation, to show all mistakes at once.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from reportgen.errors import quoted, suggestion
from reportgen.settings.criteria import BAND
from reportgen.settings.keys import Key
from reportgen.settings.model import threshold_name
from reportgen.settings.paths import is_uri
from reportgen.settings.validation_messages import problem
from reportgen.stats.metrics.registry import SHIPPED

Tree = dict[str, Any]


def respell_threshold_names(given: Tree) -> None:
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


def broken_references(given: Tree) -> Iterator[str]:
    """Yield what is wrong whatever the data.

    Default thresholds and a run's logged slices are checked later.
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
        if "max_worsening" in gate and "champion" not in given:
            yield problem(
                ("gates", name, "max_worsening"),
                "no champion to compare with. Set champion, or use at_least.",
            )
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
