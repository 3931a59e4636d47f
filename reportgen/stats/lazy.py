"""A cached property that two threads can compute at once, for different objects."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):  # noqa: N801
    """`functools.cached_property` holds one lock for all instances before Python 3.12."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value
