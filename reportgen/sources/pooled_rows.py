"""Rows that must not be judged together unasked: several splits, or several models' answers."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

from reportgen.errors import listed, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.sources import row_marks
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.questions import OpenQuestionError
from reportgen.sources.columns.roles import Roles
from reportgen.sources.row_marks import Split, named, split_of, split_of_path
from reportgen.sources.values.categories import natural_order, spelling_key

_YES, _NO = ("1", "true", "yes"), ("0", "false", "no")
# More numbers than this in a column called `split` are the folds of a cross-validation.
_MOST_NUMBERED_SPLITS = 3


def check_pooling(cases: Cases, roles: Roles) -> list[Finding]:
    """Asks about what the settings say nothing of. Training rows that are judged are a finding."""
    findings, questions = _check_files(cases.candidate), list[str]()
    spoken_of = {cases.frame_with(name).find(name) for name in roles.columns}
    outputs = {name for output in roles.outputs.values() for name in output.columns}
    names = [name for name in cases.names if name not in {*roles.label_columns, *outputs}]
    example = {name: list(values) for name, values in roles.where.items()}
    for name in named(names, row_marks.SPLITS, row_marks.PARTS, row_marks.KINDS, row_marks.FLAGS):
        counts = cases.frame_with(name).value_counts(name)
        splits = _splits(name, counts)
        if name not in spoken_of and len({*splits.values()}) > 1:
            questions.append(_question(cases.frame_with(name), name, counts, "splits"))
            example[name] = [
                min(splits, key=lambda one: (splits[one] != "test", splits[one] == "train", one))
            ]
        if rows := sum(counts[value] for value, split in splits.items() if split == "train"):
            findings.append(about_data.TRAINING_ROWS(column=name, rows=rows, total=sum(counts.values())))
    for name, counts in _model_columns(cases.candidate, spoken_of):
        questions.append(_question(cases.candidate, name, counts, "models"))
        example[name] = [min(counts, key=natural_order)]
    if questions:
        remedy = (
            f"Choose the rows to judge, as in --set 'data.where={json.dumps(example, ensure_ascii=False)}'. "
            "If they do belong together, list every value there, or name the column with --slice."
        )
        raise OpenQuestionError("\n".join([*questions, remedy]))
    return findings


def refuse_several_models(tuning: Frame, roles: Roles) -> None:
    """A threshold that was solved on several models' scores would be none of theirs."""
    for name, counts in _model_columns(tuning, {*map(tuning.find, roles.columns)}):
        raise OpenQuestionError(
            f"tuning.source: {_question(tuning, name, counts, 'models')} Keep only this model's rows in it."
        )


def _question(frame: Frame, name: str, counts: Mapping[str, int], what: str) -> str:
    values = listed(sorted(counts, key=natural_order))
    return f"{frame.location}: the column {quoted(name)} names several {what}: {values}."


def _check_files(frame: Frame) -> list[Finding]:
    """A folder may hold a file for each split, or only the one of training rows."""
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
    """What each value stands for, itself if it is no known split. Empty unless the column names splits."""
    keys = {value: spelling_key(value) for value in counts}
    if named([name], row_marks.TRAINING_FLAGS):
        return {value: "train" if key in _YES else "test" for value, key in keys.items()}
    if named([name], row_marks.TEST_FLAGS):
        is_split = {*keys.values()} <= {*_YES, *_NO}
        return {value: "test" if key in _YES else "other" for value, key in keys.items() if is_split}
    known = {value: split for value in counts if (split := split_of(value))}
    if named([name], row_marks.KINDS):
        # `train` is also a mode of travel, and `test` a type of order.
        is_split = len({*known.values()}) > 1
    else:
        is_split = bool(known or (named([name], row_marks.SPLITS) and len(counts) <= _MOST_NUMBERED_SPLITS))
    return {value: known.get(value, key) for value, key in keys.items() if is_split}


def _model_columns(frame: Frame, spoken_of: set[str | None]) -> Iterator[tuple[str, dict[str, int]]]:
    """`model` may be a car's. Models are named as such, or each has answered for as many cases."""
    for name in named(frame.table.names, row_marks.ANY_MODELS):
        if name in spoken_of or len({*map(spelling_key, counts := frame.value_counts(name))} - {""}) < 2:
            continue
        is_plain = named([name], row_marks.MODELS) or row_marks.are_algorithms(counts)
        if is_plain or row_marks.are_stacked(counts.values()):
            yield name, counts
