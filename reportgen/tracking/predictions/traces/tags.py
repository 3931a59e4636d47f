"""Choose the traces' tags that may become columns of the table, and those that become slices."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from reportgen.disclosure.redaction import shown_parameters, shown_prose
from reportgen.sources.column_names import ANY_MODELS, FLAGS, SPLITS, columns_named, name_words, normalised

if TYPE_CHECKING:
    from mlflow.entities import TraceInfo

Cells = list[str | None]

_MOST_GROUPS = 50
_MOST_SLICES = 10
# A tag whose name ends in one of these words holds who someone is or what was said, and not a kind of case.
_PRIVATE = re.compile(
    r"(name|author|owner|reviewer|annotator|rater|labell?er|customer|client|patient|employee|person|by"
    r"|address|session|prompt|question|query|input|answer|response|output|text|message|rationale|error"
    r"|exception|comment|note)s?"
)
# This is a label of up to four words. It has no long number and does not end as a sentence does.
_LABEL = re.compile(r"(?!.*\d([ .()-]*\d){5})(?=.{1,40}$)(\S+ ){0,3}\S*[^\s.?!。？！]")


def tag_columns(traces: Sequence["TraceInfo"]) -> dict[str, Cells]:
    names = sorted({name for trace in traces for name in trace.tags if not name.startswith("mlflow.")})
    return {name: [trace.tags.get(name) or None for trace in traces] for name in names}


def is_harmless(name: str, cells: Cells, cases: int) -> bool:
    """Say whether a tag plainly sorts the cases into a few kinds. Any other is read only if asked for."""
    values = {cell for cell in cells if cell}
    # The value 0 is shown under any harmless name, so this judges the name alone.
    is_plain = shown_parameters({name: "0"}, ()) and not _PRIVATE.fullmatch(name_words(name)[-1])
    is_few = len(values) <= min(_MOST_GROUPS, cases / 2, sum(map(bool, cells)) / 2)
    return bool(is_plain and is_few) and all(
        _LABEL.fullmatch(one) and shown_prose(one) == one for one in values
    )


def slices_among(tags: dict[str, Cells], spoken_of: Collection[str]) -> list[str]:
    """Return the tags that divide the cases.

    A tag of splits or models is left out, since making it a slice would allow them to be pooled unasked.
    """
    apart = {*map(normalised, [*spoken_of, *columns_named(tags, SPLITS, FLAGS, ANY_MODELS)])}
    dividing = [name for name, cells in tags.items() if len({*cells}) > 1 and normalised(name) not in apart]
    return dividing[:_MOST_SLICES]
