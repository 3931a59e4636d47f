"""Read a formula of the confusion counts. It is arithmetic only, and never runs as Python."""

import ast
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np
from simpleeval import SimpleEval

from reportgen.errors import quoted, suggestion
from reportgen.stats.arrays import Floats
from reportgen.stats.metrics.metric_kinds import Counts

MAX_LENGTH, MAX_OPERATIONS = 500, 50
_NAMES: Mapping[str, Callable[[Counts], Floats]] = {
    "tp": lambda c: c.tp,
    "fp": lambda c: c.fp,
    "fn": lambda c: c.fn,
    "tn": lambda c: c.tn,
    "rows": lambda c: c.total,
    "positives": lambda c: c.tp + c.fn,
    "negatives": lambda c: c.fp + c.tn,
    "flagged": lambda c: c.tp + c.fp,
}
# numpy's operators work on floats of fixed size, so no power can take long or fill the memory.
_OPERATORS = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_FUNCTIONS = {"sqrt": np.sqrt, "log": np.log, "exp": np.exp}
_ALLOWED = "Use numbers, counts such as tp and rows, + - * / **, sqrt, log and exp."
# The trial tables have every mix of few and many cases, and no two counts of a table are equal.
_TRIALS = np.array([*product([1.0, 30.0, 1e3, 1e6], repeat=4)]).T * [[1.0], [1.13], [1.29], [1.47]]


class Formula:
    """A formula that has been checked. Making one raises ValueError with a message for the user."""

    def __init__(self, written: str) -> None:
        self._tree = _parsed(written)
        self.text = ast.unparse(self._tree)
        """The formula with standard spacing, so that two spellings of it compare as equal."""
        _check_length(self.text)
        for node in ast.walk(self._tree):
            if isinstance(node, ast.Constant):
                node.value = float(str(node.value))
        self._check_on_trials()

    def __call__(self, counts: Counts) -> Floats:
        value: Floats = self._value(self._tree, counts)
        return value

    @property
    def is_total(self) -> bool:
        """Whether more cases of the same mix would change the value."""
        once, twice = self(Counts(*_TRIALS)), self(Counts(*2 * _TRIALS))
        return not np.allclose(once, twice, rtol=1e-9, atol=0)

    def _value(self, part: ast.expr, counts: Counts) -> Any:
        evaluator = SimpleEval(_OPERATORS, _FUNCTIONS, lambda name: _NAMES[name.id](counts))
        with np.errstate(all="ignore"):
            return evaluator.eval(self.text, part)

    def _check_on_trials(self) -> None:
        """Refuse a formula with a gap or a pole among tables that have cases in every cell.

        An interval is found by moving the counts a little, which says nothing beyond such a place.
        """
        trials = Counts(*_TRIALS)
        for divisor in filter(None, map(self._divisor_of, ast.walk(self._tree))):
            if not abs(np.mean(np.sign(self._value(divisor, trials)))) == 1:
                raise ValueError(
                    f"it divides by {quoted(ast.unparse(divisor))}, which can be zero though no count is, so "
                    "no interval would hold. Divide by a sum of counts."
                )
        if not (np.abs(values := self(trials)) < 1e100).all():
            raise ValueError(
                "it has no value, or too large a one, for some counts. Take roots and logarithms only of "
                "what is positive, and keep powers small."
            )
        if np.ptp(values) <= 1e-9 * np.abs(values).max():
            raise ValueError("it gives the same value whatever the counts. Use tp, fp, fn or tn in it.")

    def _divisor_of(self, node: ast.AST) -> ast.expr | None:
        match node:
            case ast.BinOp(op=ast.Div(), right=divisor):
                return divisor
            case ast.BinOp(op=ast.Pow(), left=base, right=power):
                return base if np.any(self._value(power, Counts(*_TRIALS)) < 0) else None
        return None


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_LENGTH}. Shorten it.")


def _parsed(written: str) -> ast.expr:
    _check_length(written)
    # Python would take all that follows a # for a comment, even on the next line once the lines are joined.
    if "#" in written:
        raise ValueError(f'"#" is not arithmetic. {_ALLOWED}')
    try:
        tree = ast.parse(" ".join(written.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"{quoted(written)} cannot be read. {_ALLOWED}") from None
    if sum(isinstance(node, ast.expr) and _has_operands(node) for node in ast.walk(tree)) > MAX_OPERATIONS:
        raise ValueError(f"it has over {MAX_OPERATIONS} operations. Shorten it.")
    _check_arithmetic(tree)
    return tree


def _has_operands(node: ast.expr) -> bool:
    return not isinstance(node, ast.Name | ast.Constant)


def _check_arithmetic(node: ast.expr) -> None:
    match node:
        case ast.Constant(value=number) if type(number) in (int, float):
            pass
        case ast.Name(id=name):
            if name not in _NAMES:
                raise ValueError(f"no count {quoted(name)}. {suggestion(name, _NAMES)}")
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _OPERATORS:
            _check_arithmetic(left)
            _check_arithmetic(right)
        case ast.UnaryOp(op=operator, operand=operand) if type(operator) in _OPERATORS:
            _check_arithmetic(operand)
        case ast.Call(func=ast.Name(id=name), args=[operand], keywords=[]) if name in _FUNCTIONS:
            _check_arithmetic(operand)
        case _:
            raise ValueError(f"{quoted(ast.unparse(node))} is not arithmetic on the counts. {_ALLOWED}")
