"""Read YAML as plain dicts, lists and text.

Every scalar stays text, because only the settings model knows that `NO` is a region and `1.10` a version.
"""

import re
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import Node, ScalarNode, SequenceNode

from reportgen.errors import ReportgenError, quoted

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_VALUES = 50_000

_STANDARD_TAG = "tag:yaml.org,2002:"
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep. No setting needs more than 5."
_REMEDIES = {
    "\t": "Use spaces, not tabs.",
    "\xa0": "Replace the no-break space, which comes with text from a web page, by a plain one.",
    "：": "Replace the full-width colon by a plain one and a space.",
    "```": "Remove the lines with ```, which belong to Markdown.",
    "\\": "Put a path with backslashes in single quotes.",
}
_USUAL_REMEDY = "Check the indentation and brackets, and put text that holds : or starts with * in quotes."


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ReportgenError(f"{path}: cannot read the settings: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise ReportgenError(f"{path}: larger than {MAX_BYTES // 1024} KB. Is it a settings file?")
    try:
        return parse_yaml(content.decode("utf-8-sig"), str(path))
    except UnicodeDecodeError:
        raise ReportgenError(f"{path}: not UTF-8 text. Save the settings as UTF-8.") from None


def parse_yaml(text: str, place: str) -> Any:
    """Parse YAML text. `place` names the file or the flag in error messages."""
    reader, yaml = _Reader(text, place), YAML(typ="safe", pure=True)
    yaml.max_depth = MAX_DEPTH + 1  # ruamel.yaml counts the innermost value as a level.
    try:
        root = yaml.compose(text)
        return None if root is None else reader.plain(root, 0)
    except MaxDepthExceededError as error:
        raise reader.refusal(error.problem_mark.line, TOO_DEEP) from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line
        raise reader.refusal(line, f"not valid YAML ({error.problem}). {reader.remedy(line)}") from None
    except YAMLError as error:
        raise ReportgenError(f"{place}: {str(error).splitlines()[0]}. Save it as plain UTF-8 text.") from None


class _Reader:
    """Turns YAML's nodes into plain values, and refuses what the writer probably meant otherwise."""

    def __init__(self, text: str, place: str) -> None:
        self.text = text
        self.place = place
        self.values: Iterator[int] = count()

    def plain(self, node: Node, depth: int) -> Any:
        line = node.start_mark.line
        # Aliases can nest values more deeply than the text does, and even without end.
        if depth > MAX_DEPTH:
            raise self.refusal(line, TOO_DEEP)
        if next(self.values) > MAX_VALUES:
            raise self.refusal(line, f"more than {MAX_VALUES:,} values with aliases expanded. Use fewer.")
        if not str(node.tag).startswith(_STANDARD_TAG):
            raise self.refusal(line, f"{quoted(node.tag)} is read as a YAML tag. Put the value in quotes.")
        if isinstance(node, ScalarNode):
            return None if node.tag == _STANDARD_TAG + "null" else node.value
        if isinstance(node, SequenceNode):
            self.refuse_comma_in_number(node)
            return [self.plain(item, depth + 1) for item in node.value]
        return self.mapping(node, depth + 1)

    def mapping(self, node: Node, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line
            if not isinstance(key, ScalarNode):
                raise self.refusal(line, "a list or mapping stands where a key belongs. Put it in quotes.")
            if key.value in own:
                raise self.refusal(line, f"duplicate key {quoted(key.value)}. Keep one.")
            own[key.value] = self.plain(value, depth)
            if own[key.value] is None and re.search(r": +#[^\s#]", self.line(line)):
                raise self.refusal(line, f"# starts a comment, so {quoted(key.value)} is empty. Use quotes.")
        merged = own.pop("<<", [])
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise self.refusal(node.start_mark.line, "<< merges mappings only. Name a mapping's anchor.")
            own = other | own
        return own

    def refuse_comma_in_number(self, node: SequenceNode) -> None:
        """Refuse `[0,5, 0,7]` and `[1,000]`, which YAML reads as four and two numbers. Allow `[100,1000]`."""
        pairs = list(pairwise(node.value))
        tight = [(left, right) for left, right in pairs if right.start_mark.index == left.end_mark.index + 1]
        for left, right in tight:
            written = self.text[left.start_mark.index : right.end_mark.index]
            if re.fullmatch(r"-?\d+,\d+" if len(tight) < len(pairs) else r"-?\d+,0\d+", written):
                raise self.refusal(
                    left.start_mark.line,
                    f"{quoted(written)} could be one number or two. Write a decimal point and no thousands "
                    "separator, with a space after each comma.",
                )

    def line(self, number: int) -> str:
        return "".join(self.text.splitlines()[number : number + 1])

    def remedy(self, number: int) -> str:
        """Return advice on a syntax error. The parser often fails a line late, so two lines are searched."""
        near = self.line(number) + self.line(max(number - 1, 0))
        return next((remedy for sign, remedy in _REMEDIES.items() if sign in near), _USUAL_REMEDY)

    def refusal(self, line: int, problem: str) -> ReportgenError:
        return ReportgenError(f"{self.place}, line {line + 1}: {problem}")
