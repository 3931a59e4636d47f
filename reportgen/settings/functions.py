"""What settings keep of a metric's Python function: its name, its parameters and a hash, but no code."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from types import CodeType

from reportgen.stats.metrics.own_kinds import Takes

Function = Callable[..., object]
Functions = Mapping[str, Function]
"""The functions that a caller passed, by the key of their metric."""

_WEIGHTS = ("sample_weight", "weight", "weights")
_IDENTITY = re.compile(r"\w+\(\w+, (?P<output>\w+)\) [0-9a-f]{12}")
_TWO_ARGUMENTS = "Give a function such as f(y_true, y_pred) or f(y_true, y_score)."


def identity_of(function: Function) -> str:
    """Return a text such as `lift(y_true, y_score) 3fa2b1c9d0e1`. Raise ValueError if it cannot serve."""
    try:
        signature = inspect.signature(function)
        weights = dict.fromkeys(filter(None, [weights_parameter(function)]))
        signature.bind(None, None, **weights)
    except (TypeError, ValueError):
        raise ValueError(f"it cannot be called with the labels and one output. {_TWO_ARGUMENTS}") from None
    labels, output, *_ = *signature.parameters, "args"
    digest = sha256(repr([*_definition(function)]).encode()).hexdigest()[:12]
    return f"{name_of(function)}({labels}, {output}) {digest}"


def name_of(function: Function) -> str:
    if isinstance(function, partial):
        return name_of(function.func)
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))[:60] or "function"


def weights_parameter(function: Function) -> str | None:
    return next((name for name in inspect.signature(function).parameters if name in _WEIGHTS), None)


def output_taken(identity: str) -> Takes:
    """Return the output that a function asks for by the name of its second parameter, as in scikit-learn."""
    if (found := _IDENTITY.fullmatch(identity)) is None:
        raise ValueError(
            "reportgen fills this in, and runs no code that settings name. Pass the function in Python, as "
            "in evaluate(metrics={...})."
        )
    if re.search("score|prob", found["output"], re.IGNORECASE):
        return "score"
    return "decision" if re.search("pred|decision|flag", found["output"], re.IGNORECASE) else "either"


def _definition(function: object) -> Iterator[object]:
    """Yield the function's own code and the plain values that it uses, but not the code that it calls."""
    if isinstance(function, partial):
        yield from _definition(function.func)
        yield _plain([function.args, function.keywords])
    elif inspect.ismethod(function):
        yield from _definition(function.__func__)
        yield _plain(getattr(function.__self__, "__dict__", {}))
    elif callable(function) and inspect.isfunction(inner := inspect.unwrap(function)):
        used = inspect.getclosurevars(inner)
        yield _code(inner.__code__)
        yield _plain([inner.__defaults__, inner.__kwdefaults__, used.nonlocals, used.globals])
    elif callable(function) and inspect.ismethod(function.__call__):
        yield from _definition(function.__call__)


def _code(code: CodeType) -> object:
    """Return the source, which outlasts a new version of Python. That of a lambda is its caller's line."""
    if code.co_name != "<lambda>":
        with suppress(OSError):
            return inspect.cleandoc("\n" + inspect.getsource(code))
    constants = [_code(each) if isinstance(each, CodeType) else _plain(each) for each in code.co_consts]
    return code.co_code, code.co_names, constants


def _plain(value: object, depth: int = 8) -> object:
    """Return numbers, texts and small collections of them. Any other object's text may hold its address."""
    if hasattr(value, "tolist") and getattr(value, "size", 0) in range(1, 1001):
        value = value.tolist()
    if isinstance(value, str | int | float | None):
        return value
    if not (depth and isinstance(value, Mapping | list | tuple | set | frozenset) and len(value) <= 1000):
        return type(value).__name__
    items = [
        repr(_plain(each, depth - 1)) for each in (value.items() if isinstance(value, Mapping) else value)
    ]
    return items if isinstance(value, list | tuple) else sorted(items)
