"""The confusion matrix of many classes, cut down to what fits a page."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.model import Multiclass

_MOST_NAMED = 6
_MOST_WITH_SHARES = 12
_MOST_WHOLE = 20
_MOST_CONFUSED = 11
_DIGITS_ACROSS = 100


@dataclass(frozen=True)
class Square:
    count: str
    share: str
    kind: str


def class_matrix(multiclass: Multiclass, words: Wording) -> dict[str, object]:
    say, names = words.say, words.report.data.classes
    kept = _kept(multiclass, len(names))
    labels = [names[position] for position in kept]
    place = {position: row for row, position in enumerate(kept)}
    pooled = len(kept) < len(names)
    size = len(kept) + pooled
    # Answers that are no class have a last column, and no row.
    invalid = (
        [say("Invalid answer")] if any(cell.predicted == len(names) for cell in multiclass.confusions) else []
    )
    place[len(names)], across = size, size + len(invalid)
    counts: dict[tuple[int, int], float] = defaultdict(float)
    for cell in multiclass.confusions:
        counts[place.get(cell.actual, len(kept)), place.get(cell.predicted, len(kept))] += cell.count
    actual = [sum(counts[row, column] for column in range(across)) for row in range(size)]
    predicted = [sum(counts[row, column] for row in range(size)) for column in range(across)]
    dense = across > _MOST_WITH_SHARES
    # Many columns have no room for long counts.
    as_shares = across * len(words.count(max(*actual, *predicted))) > _DIGITS_ACROSS

    def square(row: int, column: int) -> Square:
        if not (count := counts[row, column]):
            return Square("", "", "")
        share = count / actual[row]
        kind = "right" if row == column else "often" if share >= 0.05 else "wrong"
        if as_shares:
            return Square(_whole_percent(share, words), "", kind)
        shown = "" if dense else _whole_percent(share, words)
        # Among the pooled classes, right and wrong answers share one square.
        return Square(words.count(count), shown, "" if row == column == len(kept) else kind)

    numbered = any(short_name(label, 14 if size <= _MOST_NAMED else 4) != label for label in labels)
    columns = (
        [str(number + 1) for number in range(len(kept))]
        if numbered
        else [short_name(each) for each in labels]
    )
    rows = (
        [f"{column}. {short_name(label, 20)}" for column, label in zip(columns, labels, strict=True)]
        if numbered
        else list(columns)
    )
    others = [say("Others")] if pooled else []
    head = columns + others + invalid
    right = sum(cell.count for cell in multiclass.confusions if cell.actual == cell.predicted)
    return {
        "title": say(
            "Confusion matrix: {wrong} of {total} cases are put in the wrong class",
            wrong=words.count(sum(actual) - right),
            total=words.count(sum(actual)),
        ),
        "dense": dense,
        "width": across * (max(len(words.count(max(*actual, *predicted))), *map(len, head), 3) + 1),
        "columns": head,
        "answers": rows + others + invalid,
        "rows": [
            (name, [square(row, column) for column in range(across)], words.count(actual[row]))
            for row, name in enumerate(rows + others)
        ],
        "totals": [] if as_shares else [words.count(count) for count in (*predicted, sum(actual))],
        "note": words.sentences(
            say("The diagonal is right. Shares are of the row; darker mistakes are 5% of it or more."),
            say("Columns are numbered as the rows are.") if numbered else None,
            say(
                "These are the {shown:count} most confused of {total:count} classes; report.json has all.",
                shown=len(kept),
                total=len(names),
            )
            if pooled
            else None,
        ),
    }


def _kept(multiclass: Multiclass, classes: int) -> list[int]:
    """Every class if they fit; else those in the largest confusions."""
    if classes <= _MOST_WHOLE:
        return list(range(classes))
    by_size = sorted(multiclass.confusions, key=lambda cell: cell.actual == cell.predicted)
    involved = Counter(position for cell in by_size for position in (cell.actual, cell.predicted))
    return [position for position in involved if position < classes][:_MOST_CONFUSED]


def _whole_percent(share: float, words: Wording) -> str:
    if share < 0.005 or 0.995 <= share < 1:
        return f"<{words.share(0.01, 0)}" if share < 0.5 else f">{words.share(0.99, 0)}"
    return words.share(round(share, 2), 0)
