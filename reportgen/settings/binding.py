"""The settings that can move a gated figure. A new key counts among them until it is listed here as free."""

from collections.abc import Mapping

from pydantic import JsonValue

from reportgen.settings.model import Settings

FREE = frozenset(
    [
        # Wording, looks and people. Who must sign is settled by the approval, and not by comparing keys.
        *("model", "report", "email", "approval", "data.description", "champion.name", "costs.currency"),
        # Where the files are, and how they are opened.
        *(f"data.{key}" for key in ("source", "artifact", "sheet", "encoding", "labels_from", "predict")),
        *("champion.source", "tuning"),
        # Figures that no gate can judge.
        *("explore", "prevalence", "data.date"),
    ]
)
_SECTIONS = ("data", "champion", "costs", "thresholds", "slices", "gates")


def binding(settings: Settings) -> dict[str, JsonValue]:
    """By dotted key, defaults included. A threshold, a slice or a gate is one value, under its name."""
    found: dict[str, JsonValue] = {}
    for name, value in settings.model_dump(mode="json").items():
        inner = {f"{name}.{key}": each for key, each in (value or {}).items()} if name in _SECTIONS else None
        found |= {name: value} if inner is None else inner
    return {key: value for key, value in found.items() if key not in FREE}


def as_given(given: Settings, used: Settings) -> Mapping[str, JsonValue]:
    """What was given for each key that reading the data filled in or respelt."""
    before = binding(given)
    return {key: before.get(key) for key, value in binding(used).items() if value != before.get(key)}
