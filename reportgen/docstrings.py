"""What the text under a model's field says. Pydantic can find it too, but only at every start."""

import ast
import inspect
from itertools import pairwise


def field_docstrings(model: type) -> dict[str, str]:
    classes = [each for each in reversed(model.__mro__) if each.__module__.startswith("reportgen.")]
    return {
        ast.unparse(field.target): inspect.cleandoc(ast.literal_eval(text.value))
        for each in classes
        for node in ast.walk(ast.parse(inspect.getsource(each)))
        if isinstance(node, ast.ClassDef)
        for field, text in pairwise(node.body)
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }
