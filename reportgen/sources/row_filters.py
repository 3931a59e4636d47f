"""Filter rows by `data.where`, and refuse to pool several splits or models unless the settings ask for it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reportgen.errors import ReportgenError, listed, quoted, suggestion
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources.column_names import (
    ANY_MODELS,
    FLAGS,
    KINDS,
    MODELS,
    PARTS,
    SPLITS,
    TEST_FLAGS,
    TRAINING_FLAGS,
    Split,
    are_algorithms,
    are_equally_large,
    columns_named,
    split_of,
    split_of_path,
)
from reportgen.sources.formats.spark_table import spark_table
from reportgen.sources.frame import Cases, Frame
from reportgen.sources.questions import OpenQuestionError
from reportgen.sources.roles import Roles
from reportgen.sources.values.categories import natural_order, rows_holding, spelling_key

Where = Mapping[str, Sequence[str]]


def filter_before_joins(cases: Cases, where: Where, findings: list[Finding]) -> Cases:
    """Apply the filters on columns of the predictions.

    The other tables are filtered before the join too, since ids may start again in each split.
    """
    own = {name: values for name, values in where.items() if cases.frame_with(name) is cases.candidate}
    candidate = cases.candidate
    for name, values in own.items():
        findings.append(_about_choice(candidate, name, values))
        candidate = candidate.holding(candidate.resolve(name, "data.where"), values)
    labels = filter_other_table(cases.labels, own) if cases.has_labels_apart else candidate
    apart = {model: filter_other_table(frame, own) for model, frame in cases.models_apart.items()}
    return Cases(candidate, labels, apart)


def filter_after_joins(cases: Cases, where: Where, findings: list[Finding]) -> Cases:
    """Apply the filters on columns that only the table of labels has."""
    for name, values in where.items():
        if not cases.candidate.find(name):
            findings.append(_about_choice(cases.labels, name, values))
            cases = cases.where(rows_holding(cases.column(name, "data.where"), values))
    return cases


def filter_other_table(frame: Frame, where: Where) -> Frame:
    """Filter a labels, champion or tuning table.

    A filter is skipped if no row has one of its values, as when the table holds another split.
    """
    for name, values in where.items():
        if (found := frame.find(name)) and not holds_other_rows(frame, {name: values}):
            frame = frame.holding(found, values)
    return frame


def holds_other_rows(frame: Frame, where: Where) -> bool:
    """Say whether the table has the column of some filter, and none of that filter's values."""
    return any(
        (found := frame.find(name)) and _keys(frame.value_counts(found)).isdisjoint(_keys(values))
        for name, values in where.items()
    )


def _about_choice(frame: Frame, name: str, values: Sequence[str]) -> Finding:
    """Return the finding that states a filter.

    Refuse a value that no row has, as a typing error in a list would leave rows out unnoticed.
    """
    column = frame.column(name, "data.where")
    if not (counts := frame.value_counts(column.name)):
        raise ReportgenError(
            f"data.where: {column.title} does not hold a few plain values. Choose rows by a column of groups."
        )
    for value in values:
        if spelling_key(value) not in _keys(counts):
            raise ReportgenError(
                f"data.where: no row to judge has {quoted(value)} in {column.title}. "
                f"{suggestion(value, sorted(counts, key=natural_order))}"
            )
    left_out = sum(count for value, count in counts.items() if spelling_key(value) not in _keys(values))
    return about_data.ROWS_CHOSEN(column=column.name, values=" / ".join(values), rows=left_out)


def _keys(values: Sequence[str] | Mapping[str, int]) -> set[str]:
    return {*map(spelling_key, values)}


_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
# More numbers than this in a column called `split` are the folds of a cross-validation.
_MOST_NUMBERED_SPLITS = 3


def check_pooling(cases: Cases, roles: Roles) -> list[Finding]:
    """Ask about columns of splits or models that no setting names. Return findings on training rows."""
    findings, questions = _check_files(cases.candidate), list[str]()
    spoken_of = {cases.frame_with(name).find(name) for name in roles.columns}
    judged = {*roles.judged_columns}
    names = [name for name in cases.names if name not in judged]
    example = {name: list(values) for name, values in roles.where.items()}
    for name in columns_named(names, SPLITS, PARTS, KINDS, FLAGS):
        counts = cases.frame_with(name).value_counts(name)
        splits = _splits(name, counts)
        if name not in spoken_of and len({*splits.values()}) > 1:
            questions.append(_pooling_question(cases.frame_with(name), name, counts, "splits"))
            example[name] = [
                min(splits, key=lambda one: (splits[one] != "test", splits[one] == "train", one))
            ]
        if rows := sum(counts[value] for value, split in splits.items() if split == "train"):
            findings.append(about_data.TRAINING_ROWS(column=name, rows=rows, total=sum(counts.values())))
    for name, counts in _model_columns(cases.candidate, spoken_of):
        questions.append(_pooling_question(cases.candidate, name, counts, "models"))
        example[name] = [min(counts, key=natural_order)]
    if questions:
        remedy = (
            f"Choose the rows to judge, as in --set 'data.where={json.dumps(example, ensure_ascii=False)}'. "
            "If they do belong together, list every value there, or name the column with --slice."
        )
        raise OpenQuestionError("\n".join([*questions, remedy]))
    return findings


def only_split_column(cases: Cases, roles: Roles) -> tuple[str, Mapping[str, Split | str]] | None:
    """Return the one column of splits that no setting names, with the split that each of its values means.

    Return None if there is no such column or more than one, or if some row has no split.
    """
    spoken_of = {cases.frame_with(name).find(name) for name in roles.columns}
    names = columns_named(
        [name for name in cases.names if name not in spoken_of], SPLITS, PARTS, KINDS, FLAGS
    )
    chosen = filter_before_joins(cases, roles.where, []) if names else cases
    found = [(name, _splits(name, chosen.frame_with(name).value_counts(name))) for name in names]
    found = [(name, splits) for name, splits in found if len({*splits.values()}) > 1]
    if len(found) != 1 or columns_named([name := found[0][0]], TEST_FLAGS):
        return None
    by_key = {spelling_key(value): (value, split) for value, split in found[0][1].items()}
    frame = chosen.frame_with(name)
    has_gaps = "" in by_key or (
        not spark_table(frame.table.parts) and frame.column(name, "data").empty_rows().any()
    )
    return None if has_gaps else (name, dict(by_key.values()))


def rows_in_both(cases: Cases, first: Where, second: Where) -> int:
    """Count the rows of one table that two filters both choose."""
    filters = [*first.items(), *second.items()]
    frame = cases.frame_with(filters[0][0])
    for name, values in filters:
        if found := frame.find(name):
            counts = frame.value_counts(found)
            if not (
                rows := sum(count for value, count in counts.items() if spelling_key(value) in _keys(values))
            ):
                return 0
            frame = frame.holding(found, values)
    return rows


def refuse_several_models(tuning: Frame, roles: Roles) -> None:
    """Refuse tuning rows from several models, since a threshold solved on them all would suit none."""
    for name, counts in _model_columns(tuning, {*map(tuning.find, roles.columns)}):
        question = _pooling_question(tuning, name, counts, "models")
        raise OpenQuestionError(f"tuning.source: {question} Keep only this model's rows in it.")


def _pooling_question(frame: Frame, name: str, counts: Mapping[str, int], what: str) -> str:
    values = listed(sorted(counts, key=natural_order))
    return f"{frame.location}: the column {quoted(name)} names several {what}: {values}."


def _check_files(frame: Frame) -> list[Finding]:
    """Refuse a folder whose files are named as different splits, and note one that has only training rows."""
    # A folder such as `split=train` is a column, and is judged as one.
    splits = {file: split_of_path(file) for file in frame.table.parts if "=" not in file}
    source = Path(frame.location)
    if len(found := {*splits.values()}) > 1 and ("train" in found or None not in found):
        examples = {split: file for file, split in splits.items()}.values()
        raise OpenQuestionError(
            f"{frame.location}: the files {listed(examples)} are named as different splits. Name the file to "
            "judge, or a glob that matches its parts alone."
        )
    is_unasked = found == {"train"} and split_of(source.name) != "train" and source.is_dir()
    return [about_data.TRAINING_ROWS(table=next(iter(splits)))] if is_unasked else []


def _splits(name: str, counts: Mapping[str, int]) -> Mapping[str, Split | str]:
    """Map each value of a column to the split that it names, or to itself if it names no known split.

    The result is empty if the column is not about splits.
    """
    keys = {value: spelling_key(value) for value in counts}
    if columns_named([name], TRAINING_FLAGS):
        return {value: "train" if key in _YES else "test" for value, key in keys.items()}
    if columns_named([name], TEST_FLAGS):
        is_split = {*keys.values()} <= {*_YES, *_NO}
        return {value: "test" if key in _YES else "other" for value, key in keys.items() if is_split}
    known = {value: split for value in counts if (split := split_of(value))}
    if columns_named([name], KINDS):
        # Two known splits are needed here, since `train` is also a mode of travel and `test` a type of order.
        is_split = len({*known.values()}) > 1
    else:
        is_split = bool(known or (columns_named([name], SPLITS) and len(counts) <= _MOST_NUMBERED_SPLITS))
    return {value: known.get(value, key) for value, key in keys.items() if is_split}


def _model_columns(frame: Frame, spoken_of: set[str | None]) -> Iterator[tuple[str, dict[str, int]]]:
    """Yield each column that names several models, with the count of each value.

    A column called `model` may be about cars, so its values must be named like algorithms, or each have about
    as many rows.
    """
    for name in columns_named(frame.table.names, ANY_MODELS):
        if name in spoken_of or len({*map(spelling_key, counts := frame.value_counts(name))} - {""}) < 2:
            continue
        is_plain = columns_named([name], MODELS) or are_algorithms(counts)
        if is_plain or are_equally_large(counts.values()):
            yield name, counts
