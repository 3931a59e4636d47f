"""A classifier's true labels, however they are laid out."""

from collections.abc import Sequence

from reportgen.sources.classification.classes import Labels, distinct_classes, read_labels
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import Roles
from reportgen.sources.values.categories import spelling_key
from reportgen.sources.values.column import Column
from reportgen.sources.values.one_hot import is_one_hot, marked_classes
from reportgen.sources.values.single_values import unwrapped
from reportgen.sources.values.vectors import holds_vectors


def read_truth(frame: Frame, roles: Roles, declared: Sequence[str]) -> Labels:
    if roles.label_by_class:
        columns = [frame.column(name, "data.label") for name in roles.label_by_class.values()]
        return read_labels(marked_classes(columns, [*roles.label_by_class]), declared)
    return read_labels(as_classes(frame.column(roles.label, "data.label"), roles), declared)


def as_classes(column: Column, roles: Roles) -> Column:
    """A column of one-hot lists, or of lists of one label, becomes one of classes."""
    if _has_bracketed_names(roles) or not holds_vectors(column):
        return column
    return marked_classes([column], class_order(roles)) if is_one_hot([column.head()]) else unwrapped(column)


def has_one_hot_cells(column: Column, roles: Roles) -> bool:
    return not _has_bracketed_names(roles) and holds_vectors(column) and is_one_hot([column.head()])


def _has_bracketed_names(roles: Roles) -> bool:
    return any(name.startswith("[") for name in roles.classes or ())


def class_order(roles: Roles) -> tuple[str, ...] | None:
    """Of the places in a list, if the settings give one."""
    return roles.classes or tuple(roles.label_by_class) or None


def classes_seen(labels: Labels, roles: Roles) -> list[str]:
    """For use before the rows of `data.ignore_labels` are left out."""
    ignored = {*map(spelling_key, roles.ignore_labels)}
    return distinct_classes(value for value in labels.values if spelling_key(value) not in ignored)
