"""Array work on two cores. NumPy and Arrow let go of Python's lock while they run."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

_VALUES_WORTH_A_THREAD = 200_000


def cores(count: int) -> ThreadPoolExecutor:
    """Threads that treat a division by zero as the caller does."""
    return ThreadPoolExecutor(count, initializer=partial(np.seterr, **np.geterr()))


def on_both_cores(function: Callable[[Item], Result], items: Iterable[Item], values: int) -> list[Result]:
    """`values` is how many numbers the work goes through. Few are done sooner than a thread starts."""
    if values < _VALUES_WORTH_A_THREAD:
        return [*map(function, items)]
    # A half each: in turns, both would wait for the same fresh page of memory.
    middle = (len(items := [*items]) + 1) // 2
    with cores(1) as second_core:
        later = second_core.submit(lambda: [*map(function, items[middle:])])
        return [*map(function, items[:middle]), *later.result()]


def meanwhile(function: Callable[[], Result], values: int) -> Callable[[], Result]:
    """Start it on the second core, if that pays. Call what is returned, once, for its result."""
    if values < _VALUES_WORTH_A_THREAD:
        return function
    started = (second_core := cores(1)).submit(function)
    second_core.shutdown(wait=False)
    return started.result
