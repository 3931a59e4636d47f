"""The short table of how the model was built otherwise than the champion."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.rendering.cells import named_row, text_cell
from reportgen.rendering.document import Row, Section, Table, Text
from reportgen.rendering.words.model_text import (
    dataset_size,
    input_name,
    kind_of_model,
    library_name,
    main_libraries,
    parameter_value,
    some_of,
)
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.model_account import NOT_SET, Build, LoggedDataset, ModelAccount
from reportgen.resources import translatable as _

_MOST_PARAMETERS = 6
_MOST_LIBRARIES = 3
_MOST_NAMED = 4


class _Aspect(NamedTuple):
    """One respect in which two models may differ."""

    name: str
    is_known: bool
    """Whether it was recorded for both models."""
    rows: Sequence[Row]
    left_out: str = ""
    """A sentence on the differences that have no row."""

    @property
    def differs(self) -> bool:
        return self.is_known and bool(self.rows or self.left_out)


def model_changes(words: Wording) -> Section | None:
    say, account = words.say, words.report.account
    if account is None or (theirs := account.champion) is None:
        return None
    ours, kind = account.build, _kind(account.build, theirs, words)
    aspects = [
        kind,
        _inputs(ours, theirs, words),
        _training_data(ours, theirs, words),
        _parameters(account, theirs, words, is_same_kind=not kind.differs),
        _libraries(ours, theirs, words),
        _commit(ours, theirs, words),
    ]
    if words.report.grades:
        # A prompt or an agent has few of these aspects, and mostly differs in ways that no run records.
        aspects = [each for each in aspects if each.differs]
    if not any(each.is_known for each in aspects):
        return None

    def listed(sentence: str, chosen: Sequence[_Aspect]) -> str:
        return say(sentence, aspects=words.language.listed([each.name for each in chosen])) if chosen else ""

    changed = [each for each in aspects if each.differs]
    same = [each for each in aspects if each.is_known and not each.differs]
    lead = words.sentences(
        listed(_("What differs: {aspects}."), changed)
        or say("Nothing that is known for both models differs."),
        listed(_("The same: {aspects}."), same),
        listed(_("Not known for both: {aspects}."), [each for each in aspects if not each.is_known]),
    )
    rows = [row for each in changed for row in each.rows]
    note = words.sentences(*(each.left_out for each in changed))
    table = Table("", [say("What"), say("This model"), words.champion], rows, note, kind="changes")
    return Section.of(say("What changed from the current model"), lead, table or Text(note, "note"))


def _row(name: str, before: str, after: str, details: tuple[str, str] = ("", "")) -> Row:
    return named_row(name, text_cell(after, details[1]), text_cell(before, details[0]))


def _kind(ours: Build, theirs: Build, words: Wording) -> _Aspect:
    before, after = (kind_of_model(each, words) for each in (theirs, ours))
    # One run may have logged its estimator and the other only its library, which is no difference.
    both = zip(*((each.flavour, each.estimator, each.components) for each in (ours, theirs)), strict=True)
    differs = any(one and other and one != other for one, other in both)
    rows = [_row(words.say("Kind of model"), before, after)] if differs else []
    return _Aspect(words.say("the kind of model"), differs or bool(ours.estimator and theirs.estimator), rows)


def _inputs(ours: Build, theirs: Build, words: Wording) -> _Aspect:
    say = words.say
    before, after = ({input_name(one, words): one.type for one in each.inputs} for each in (theirs, ours))
    dropped = [name for name in before if name not in after]
    added = [name for name in after if name not in before]
    retyped = [name for name in after if before.get(name, after[name]) != after[name]]

    def named(sentence: str, names: Sequence[str]) -> str:
        return say(sentence, total=len(names), names=some_of(names, _MOST_NAMED, words)) if names else ""

    how = words.sentences(
        named(_("Added ({total:count}): {names}."), added),
        named(_("Dropped ({total:count}): {names}."), dropped),
        named(_("Of another type ({total:count}): {names}."), retyped),
    )
    had, has = (words.count(len(each.inputs)) for each in (theirs, ours))
    rows = [_row(say("Inputs"), had, has, ("", how))] if how or had != has else []
    return _Aspect(say("the inputs"), bool(before and after), rows)


def _training_data(ours: Build, theirs: Build, words: Wording) -> _Aspect:
    before, after = ([one for one in each.datasets if one.is_training] for each in (theirs, ours))

    def marks(datasets: Sequence[LoggedDataset]) -> set[tuple[str, int | None]]:
        return {(each.digest, each.rows) for each in datasets}

    def sizes(datasets: Sequence[LoggedDataset]) -> str:
        return some_of([dataset_size(each, words) for each in datasets], 2, words)

    def sources(datasets: Sequence[LoggedDataset]) -> str:
        named = [
            words.say(
                "{name}, digest {digest}",
                name=short_name(one.source or one.name, 32),
                digest=short_name(one.digest, 12),
            )
            for one in datasets
        ]
        return some_of(named, 2, words)

    row = _row(words.say("Training data"), sizes(before), sizes(after), (sources(before), sources(after)))
    is_known = bool(before and after) and all(each.digest for each in (*before, *after))
    if is_known and marks(before) == marks(after):
        # MLflow's digest covers only some rows, so the data may differ all the same.
        return _Aspect(words.say("the training data's size and digest"), is_known, [])
    return _Aspect(words.say("the training data"), is_known, [row])


def _parameters(account: ModelAccount, theirs: Build, words: Wording, *, is_same_kind: bool) -> _Aspect:
    say, ours = words.say, account.build
    values = {
        name: [each.parameters.get(name) for each in (theirs, ours)] for name in account.changed_parameters
    }
    # A parameter that came or went with the kind of model is only counted.
    names = [name for name in values if is_same_kind or None not in values[name]]
    names.sort(key=lambda name: (None in values[name], NOT_SET in values[name]))
    rows = []
    for name in names[:_MOST_PARAMETERS]:
        before, after = (
            say("not logged") if each is None else parameter_value(each, words, 32) for each in values[name]
        )
        rows.append(_row(say("Parameter {name}", name=short_name(name, 36)), before, after))
    more, withheld = len(values) - len(rows), account.changes_withheld
    left_out = words.sentences(
        say("Further parameters that differ: {more:count}.", more=more) if more else "",
        say("Parameters that differ but might be private: {more:count}.", more=withheld) if withheld else "",
    )
    is_known = bool(values or withheld or (ours.parameters and theirs.parameters))
    return _Aspect(say("the parameters"), is_known, rows, left_out)


def _libraries(ours: Build, theirs: Build, words: Wording) -> _Aspect:
    say, before, after = words.say, theirs.libraries, ours.libraries
    names = [name for name in main_libraries({*before, *after}) if before.get(name) != after.get(name)]
    rows = [
        _row(library_name(name), before.get(name, say("not listed")), after.get(name, say("not listed")))
        for name in names[:_MOST_LIBRARIES]
    ]
    more = len(names) - len(rows)
    left_out = say("Further libraries that differ: {more:count}.", more=more) if more else ""
    return _Aspect(say("the libraries"), bool(before and after), rows, left_out)


def _commit(ours: Build, theirs: Build, words: Wording) -> _Aspect:
    row = _row(words.say("Git commit"), shortened(theirs.commit[:12]), shortened(ours.commit[:12]))
    is_known = bool(ours.commit and theirs.commit)
    return _Aspect(words.say("the commit"), is_known, [row] if ours.commit != theirs.commit else [])
