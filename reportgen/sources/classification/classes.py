"""Read columns of labels, and work out the classes, their spellings and which one is positive."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.predictions import CANDIDATE, MAX_CLASSES
from reportgen.sources.frame import Frame
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import (
    Categories,
    TooManyValuesError,
    is_fraction,
    is_number,
    natural_order,
    read_categories,
    spelling_key,
    tidy,
)
from reportgen.sources.values.column import Column, require
from reportgen.sources.values.numbers import IS_INFINITE, MISSING_WORDS, unwrap_single_values
from reportgen.sources.values.vectors import holds_vectors, is_one_hot, marked_classes
from reportgen.stats.arrays import Flags, Floats, Indices

_SYNONYMS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_OPPOSITES = {"0": "1", "-1": "1", "false": "true", "no": "yes"}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_NUMBERED = re.compile(r"label_(\d+)")


def class_key(name: str) -> str:
    """Return a key that all spellings of a class share, such as `1`, `1.0`, `TRUE`, `Yes` and `LABEL_1`."""
    key = spelling_key(name)
    numbered = _NUMBERED.fullmatch(key)
    return numbered[1] if numbered else _SYNONYMS.get(key, key)


def declared_classes(roles: Roles) -> tuple[str, ...]:
    """Return the classes that the settings name, which may be only the positive one, or none."""
    if roles.classes and len(roles.classes) < 2:
        raise ReportgenError(f"data.classes: only {listed(roles.classes)}. List every class, two or more.")
    if isinstance(score := roles.outputs[CANDIDATE].score, dict) and len(score) > 1:
        return tuple(score)
    return roles.classes or ((roles.positive,) if roles.positive else ())


@dataclass(frozen=True)
class Labels:
    """A column of true or predicted labels."""

    column: Column
    categories: Categories
    missing: tuple[bool, ...]
    """For each of `categories.values`, whether that value means that the row has no label."""

    @property
    def values(self) -> list[str]:
        return [value for value, gone in zip(self.categories.values, self.missing, strict=True) if not gone]

    @property
    def missing_rows(self) -> Flags:
        return self.categories.rows(self.missing)

    def complete(self) -> "Labels":
        """Return these labels, or raise MissingValuesError if any row lacks one."""
        if any(self.missing):
            require(self.column, self.missing_rows)
        return self


def read_labels(column: Column, declared: Sequence[str] = (), *, are_answers: bool = False) -> Labels:
    """Read a column of labels.

    A word such as `NA` is a missing label among numbers, booleans or the declared classes, and is otherwise
    a class. Set `are_answers` for a model's predicted labels. These need not all be classes, so they may
    exceed the limit on classes, and a few may look like lists.
    """
    try:
        categories = read_categories(column, as_written=_spelled_alike(declared))
    except TooManyValuesError:
        raise _too_many(column) from None
    named = {class_key(name) for name in declared}
    keys = [class_key(value) for value in categories.values]
    others = [key for key in keys if key and key not in MISSING_WORDS]
    are_numbers = bool(others) and all(map(is_number, others))
    marks_gaps = are_numbers or (len(named) > 1 and named.issuperset(others))
    missing = tuple(not key or (marks_gaps and key in MISSING_WORDS and key not in named) for key in keys)
    if len(set(others)) > MAX_CLASSES and (are_numbers or not are_answers):
        raise _too_many(column)
    lists = [bool(re.fullmatch(r"\[[^()]*\]", key)) and key not in named for key in keys]
    if any(lists) and (not are_answers or categories.rows(lists).mean() > 0.5):
        raise column.refusal(
            categories.rows(lists),
            "is a list of labels. Use --task multilabel, or list it in data.classes if it is one class.",
        )
    return Labels(column, categories, missing)


def _spelled_alike(names: Sequence[str]) -> list[str]:
    """Return the declared classes that tidying would merge, such as `4.0` and `4.00`."""
    sharing = Counter(map(tidy, names))
    return [name for name in names if sharing[tidy(name)] > 1]


def _too_many(column: Column) -> ReportgenError:
    return ReportgenError(
        f"{column.title}: more different values than the limit of {MAX_CLASSES:,} classes. Check that it is "
        "the right column. For amounts, use --task regression."
    )


def refuse_infinite(labels: Labels, declared: Sequence[str]) -> None:
    """Refuse `inf` among numbers, where it is an overflow. Among words it may be a class."""
    infinite = [bool(_INFINITE.fullmatch(one)) and one not in declared for one in labels.categories.values]
    if any(infinite) and all(is_number(one) or _INFINITE.fullmatch(one) for one in labels.values):
        raise labels.column.refusal(labels.categories.rows(infinite), IS_INFINITE)


def refuse_measurements(labels: Labels, strays: Collection[str] | None = None) -> None:
    """Refuse labels that are fractions, as they are amounts or scores and not classes.

    If `strays` is given, only those answers, which match no class, are looked at. A few words such as `ERROR`
    among them do not excuse the fractions.
    """
    suspects = {*(labels.values if strays is None else strays)}
    fractions = [value in suspects and is_fraction(value) for value in labels.categories.values]
    words = sum(not is_number(value) for value in suspects)
    if sum(fractions) > words and (strays is not None or not words):
        raise labels.column.refusal(
            labels.categories.rows(fractions),
            "is not a class. For amounts, use --task regression; list classes that are fractions in "
            "data.classes; give a score as data.score.",
        )


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]
    """The names are ordered as `Predictions.classes` is. An unseen negative class is ""."""

    @property
    def is_binary(self) -> bool:
        return len(self.names) == 2

    def positions(self, values: Sequence[str]) -> list[int | None]:
        """Return each value's position among the classes, or None if it matches no class.

        An exact spelling wins, so that declared classes such as "a" and "A" stay apart.
        """
        exact, tidied, alike = (self._positions_by(spelling) for spelling in (str, tidy, class_key))
        found = [exact.get(value, tidied.get(tidy(value), alike.get(class_key(value)))) for value in values]
        others = {class_key(value) for value, at in zip(values, found, strict=True) if at is None}
        if not self.names[0] and len(others) == 1:
            return [at or 0 for at in found]
        return found

    def _positions_by(self, spelling: Callable[[str], str]) -> dict[str, int | None]:
        """Map each class's spelling to its position, or to None if several classes share that spelling."""
        positions: dict[str, int | None] = {}
        for at, key in enumerate(map(spelling, self.names)):
            positions[key] = None if key in positions else at
        return positions

    def code(self, labels: Labels) -> Flags | Indices:
        """Return each row's class in the form of `Predictions.label`."""
        positions = self.positions(labels.categories.values)
        if any(unknown := [at is None for at in positions]):
            raise labels.column.refusal(
                labels.categories.rows(unknown),
                f"is not one of the classes {listed(filter(None, self.names))}. Correct it, or name every "
                "class in data.classes or data.score.",
            )
        if self.is_binary:
            return labels.categories.rows([at == 1 for at in positions])
        return labels.categories.recoded([at or 0 for at in positions])

    def code_answers(self, answers: Labels, label: Flags | Indices) -> Flags | Indices:
        """Code predicted labels so that an answer that is no class counts as an error.

        With two classes it becomes the opposite of the true label. With more, it gets the position after the
        last class.
        """
        if None not in (positions := self.positions(answers.categories.values)):
            return self.code(answers)
        coded = answers.categories.recoded([len(self.names) if at is None else at for at in positions])
        return np.where(coded == len(self.names), ~label, coded == 1) if self.is_binary else coded


def distinct_classes(*spellings: Iterable[str]) -> list[str]:
    """Return one name for each class, spelled as in the first list that has it.

    The order of rows has no effect.
    """
    names: dict[str, str] = {}
    for values in spellings:
        for value in sorted(values, key=lambda value: (value.isupper(), value)):
            names.setdefault(class_key(value), value)
    return sorted(names.values(), key=natural_order)


def settle_classes(names: Sequence[str], positive: str | None, labels: Column) -> Classes:
    """Check the class names and, if there are at most two, put the positive class last."""
    if len(names) > MAX_CLASSES:
        raise _too_many(labels)
    if len({name.strip() for name in names}) < len(names) or not all(map(tidy, names)):
        raise ReportgenError(
            f"data.classes: {listed(names)} holds a blank or a repeat. Name each class once."
        )
    if len(names) > 2:
        if positive is not None:
            raise ReportgenError(
                f"data.positive: there are {len(names)} classes ({listed(names)}), and each is judged "
                "against the rest. Remove data.positive, or correct the labels if there should be two."
            )
        return Classes(tuple(names))
    positive = usual_positive(names) if positive is None else positive
    if positive is None or not tidy(positive):
        raise which_is_positive(names, labels)
    matching = [name for name in names if name == positive] or [
        name for name in names if class_key(name) == class_key(positive)
    ]
    negatives = [name for name in names if name not in matching[:1]]
    if len(negatives) > 1:
        raise ReportgenError(
            f"data.positive: no label {quoted(positive)} in {labels.title}. {suggestion(positive, names)}"
        )
    return Classes((negatives[0] if negatives else "", matching[0] if matching else tidy(positive)))


def which_is_positive(names: Sequence[str], labels: Column) -> ReportgenError:
    return ReportgenError(
        f"{labels.title}: which of {listed(names)} is the positive class, the one that the model should "
        "flag? Say so with --positive or data.positive."
    )


def usual_positive(names: Sequence[str]) -> str | None:
    """Return the positive class of 0/1, -1/1, true/false or yes/no, and None for any other classes."""
    keys = {class_key(name): name for name in names}
    if not (keys.keys() <= {"0", "1"} or keys.keys() <= {"-1", "1"}):
        return None
    return keys.get("1") or _OPPOSITES.get(names[0].casefold(), "1")


def positive_among(classes: Iterable[str], positive: str | None, uri: str) -> str:
    """Return the positive class as the model at `uri` spells it."""
    classes = list(classes)
    wanted = positive or usual_positive(classes)
    if wanted is None:
        raise ReportgenError(f"{uri} scores {listed(classes)}. Say which class to flag with data.positive.")
    for name in classes:
        if class_key(name) == class_key(wanted):
            return name
    raise ReportgenError(
        f"{uri} has a score for {listed(classes)}, but the positive class is {quoted(wanted)}. "
        "Change data.positive, or log that class's score, with the labels spelt the same way."
    )


def read_true_labels(frame: Frame, roles: Roles, declared: Sequence[str]) -> Labels:
    if roles.label_by_class:
        columns = frame.columns(roles.label_by_class.values(), "data.label")
        return read_labels(marked_classes(columns, [*roles.label_by_class]), declared)
    return read_labels(as_classes(frame.column(roles.label, "data.label"), roles), declared)


def as_classes(column: Column, roles: Roles) -> Column:
    """Turn a column of one-hot lists, or of lists of one label, into a column of plain labels."""
    if _has_bracketed_names(roles) or not holds_vectors(column):
        return column
    if is_one_hot([column.head()]):
        return marked_classes([column], class_order(roles))
    return unwrap_single_values(column)


def has_one_hot_cells(column: Column, roles: Roles) -> bool:
    return not _has_bracketed_names(roles) and holds_vectors(column) and is_one_hot([column.head()])


def _has_bracketed_names(roles: Roles) -> bool:
    return any(name.startswith("[") for name in roles.classes or ())


def class_order(roles: Roles) -> tuple[str, ...] | None:
    """Return the classes in the order that a list of scores follows, if the settings give that order."""
    return roles.classes or tuple(roles.label_by_class) or None


def classes_seen(labels: Labels, roles: Roles) -> list[str]:
    """Return the classes that the labels show, without those in `data.ignore_labels`."""
    ignored = {*map(spelling_key, roles.ignore_labels)}
    return distinct_classes(value for value in labels.values if spelling_key(value) not in ignored)


_PADDING = ("-100", "-999", "-9999")
_WHOLE = re.compile(r"[+-]?(0|[1-9]\d{0,14})", re.ASCII)
_FEWEST_AMOUNTS, _NEARLY_ALL, _DOZENS = 6, 0.85, 24
# A wrong amount rises with the true one, while a wrong class does not. The errors count as correlated if
# their correlation exceeds both this value and this many standard errors.
_CORRELATION, _STANDARD_ERRORS = 0.3, 3


def ask_about_padding(
    labels: Labels, classes: Sequence[str], declared: Sequence[str], answers: Sequence[str]
) -> None:
    """Ask whether a label such as -100 marks rows that have no label.

    -1 counts as a real class if the model answers with it, or if the only other class is 1.
    """
    named = {*map(class_key, declared)}
    is_class = "-1" in answers or {*map(class_key, classes)} <= {"-1", "1"}
    padding = _PADDING if is_class else (*_PADDING, "-1")
    if marks := [name for name in classes if name in padding and name not in named]:
        rows = labels.categories.rows([value == marks[0] for value in labels.categories.values])
        raise OpenQuestionError(
            f"{labels.column.title}, {labels.column.place(int(rows.argmax()))}: {marks[0]} often marks a row "
            f"that has no label. Leave such rows out with --set 'data.ignore_labels=[{marks[0]}]', or list "
            "every class in data.classes."
        )


def ask_about_amounts(labels: Labels, predicted: Labels, cases_a_row: Floats | None) -> None:
    """Ask for the task if whole-number labels look like amounts and not like classes."""
    values = labels.values
    if len(values) < _FEWEST_AMOUNTS or not all(map(_WHOLE.fullmatch, (*values, *predicted.values))):
        return
    numbers = np.array(values, float)
    are_numbered = numbers.min() in (0, 1) and np.ptp(numbers) == len(numbers) - 1
    cases = labels.column.rows if cases_a_row is None else cases_a_row.sum()
    if len(values) >= _NEARLY_ALL * cases and not are_numbered:
        sign = "nearly all differ"
    elif len(values) >= _DOZENS and _errors_are_close(labels, predicted):
        sign = "the wrong answers lie close to them"
    else:
        return
    raise OpenQuestionError(
        f"{labels.column.title}: the labels are {len(values):,} whole numbers and {sign}, so they look like "
        "amounts. Choose with --task regression or --task multiclass."
    )


def _errors_are_close(labels: Labels, predicted: Labels) -> bool:
    """Say whether the wrong answers correlate with the true labels, as a regression's do."""
    scale = np.unique(np.array([*labels.values, *predicted.values], float))
    truth, answer = (
        np.searchsorted(scale, np.array(one.categories.values, float)).astype(np.int32)[one.categories.index]
        for one in (labels, predicted)
    )
    wrong = truth != answer
    if not wrong.any() or not (np.ptp(truth[wrong]) and np.ptp(answer[wrong])):
        return False
    correlation = np.corrcoef(truth[wrong], answer[wrong])[0, 1]
    return bool(correlation > max(_CORRELATION, _STANDARD_ERRORS / np.sqrt(np.count_nonzero(wrong))))


def ask_about_word_order(values: Collection[str], place: str) -> None:
    """Ask about labels such as `cat dog` and `dog cat`, which may be one set written with spaces."""
    by_words: dict[frozenset[str], str] = {}
    keys = {spelling_key(value): value for value in values}
    for key, value in keys.items():
        other = by_words.setdefault(words := frozenset(key.split()), value)
        if other != value and not words.isdisjoint(keys):
            raise OpenQuestionError(
                f"{place}: {quoted(other)} and {quoted(value)} could be the same labels in another order. If "
                "so, put | between labels and use --task multilabel. If not, list them all in data.classes."
            )


def ask_about_label_sets(columns: Sequence[Labels]) -> None:
    """Ask for the task if a cell could hold several labels.

    Any `|` is enough. A comma or semicolon counts only if a part after it also starts another cell, so that
    `Oslo, Norway` passes as one class.
    """
    values = {value for labels in columns for value in labels.values}
    first = {re.split("[,;]", value)[0].strip() for value in values}

    def is_set(value: str) -> bool:
        parts = [part.strip() for part in re.split("[,;]", value)]
        return "|" in value.strip("|") or not (first - {"", parts[0]}).isdisjoint(parts[1:])

    for labels in columns:
        if any(sets := [is_set(value) for value in labels.categories.values]):
            row = int(labels.categories.rows(sets).argmax())
            raise OpenQuestionError(
                f"{labels.column.title}, {labels.column.place(row)}: {quoted(labels.column.cell(row))} could "
                "be several labels or one. Choose with --task multilabel or --task multiclass."
            )
    ask_about_word_order(sorted(values), columns[0].column.location)
