"""The tree of settings keys, and which of them a policy binds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, get_args, get_origin

from pydantic import JsonValue, WrapValidator
from pydantic.fields import FieldInfo

from reportgen.earlier_releases.settings import read_stored_settings
from reportgen.settings.model import Settings
from reportgen.settings.own_metrics import WORDING
from reportgen.settings.section import Section

ANY_NAME, ANY_POSITION = "NAME", "N"
_ENTRY_OF: dict[object, tuple[str]] = {dict: (ANY_NAME,), tuple: (ANY_POSITION,)}

Key = tuple[str, ...]


def fields(section: type[Section]) -> dict[str, FieldInfo]:
    """Return a section's fields by the keys that users write, such as `from` for the field `from_`."""
    return {field.alias or name: field for name, field in section.model_fields.items()}


def sections(section: type[Section] = Settings, key: Key = ()) -> Iterator[tuple[Key, type[Section]]]:
    """Yield every section with its key, parents first. A gate's key is `("gates", ANY_NAME)`."""
    yield key, section
    for name, field in fields(section).items():
        if inner := _section_in(field.annotation):
            yield from sections(inner, (*key, name, *_ENTRY_OF.get(get_origin(field.annotation), ())))


def section_at(key: Sequence[object]) -> type[Section] | None:
    """Return the class of the section at this key, or None if the key holds a plain value or is unknown."""
    for pattern, section in sections():
        if len(pattern) == len(key) and all(
            a in (ANY_NAME, ANY_POSITION, b) for a, b in zip(pattern, key, strict=True)
        ):
            return section
    return None


def _section_in(annotation: object) -> type[Section] | None:
    if get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, get_args(annotation))), None)


StoredSettings = Annotated[
    Settings, WrapValidator(lambda stored, validate: read_stored_settings(stored, validate, section_at))
]
"""The type of the settings in a stored report, which tolerates keys that this release does not know."""


FREE = frozenset(
    [
        # These set wording, appearance and people. Who must sign is checked by the approval rules instead.
        *("model", "report", "email", "approval", "data.description", "champion.name", "costs.currency"),
        "data.graded_by",
        # These say where the files are and how to open them.
        *(f"data.{key}" for key in ("source", "artifact", "sheet", "encoding", "labels_from", "predict")),
        *("champion.source", "tuning"),
        # These add figures that no gate can judge.
        *("explore", "prevalence"),
    ]
)
"""The keys that cannot move a gated figure, and so may differ from the policy. All others must match."""
_SECTIONS = ("data", "champion", "costs", "thresholds", "slices", "gates")


def binding(settings: Settings) -> dict[str, JsonValue]:
    """Return the settings that can move a gated figure, by dotted key and with defaults filled in.

    A threshold, a slice, a gate or a data set counts as one value, under its name.
    """
    found: dict[str, JsonValue] = {}
    for name, value in settings.model_dump(mode="json", exclude={"datasets", "metrics"}).items():
        inner = {f"{name}.{key}": each for key, each in (value or {}).items()} if name in _SECTIONS else None
        found |= {name: value} if inner is None else inner
    for name, one in settings.datasets.items():
        # The other keys of a data set say where its file is.
        chosen = one.model_dump(mode="json", include={"where", "training"}, exclude_defaults=True)
        found[f"datasets.{name}"] = chosen
    for name, metric in settings.metrics.items():
        defined = metric.model_dump(mode="json", exclude={*WORDING})
        found |= {f"metrics.{name}.{key}": value for key, value in defined.items()}
    return {key: value for key, value in found.items() if key not in FREE}


def as_given(given: Settings, used: Settings) -> Mapping[str, JsonValue]:
    """Return what the user gave for each binding key that was filled in or respelt from the data."""
    before = binding(given)
    return {key: before.get(key) for key, value in binding(used).items() if value != before.get(key)}
