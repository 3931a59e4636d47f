"""The section on the model: what it is, what went into it and how its training went."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil

from reportgen.rendering.cells import named_row, text_cell
from reportgen.rendering.document import (
    Cell,
    Columns,
    Entries,
    Entry,
    Heading,
    Part,
    Row,
    Section,
    Table,
    Text,
    not_empty,
)
from reportgen.rendering.sections.audit import withheld_parameters
from reportgen.rendering.sections.first_page import headed, short_purpose
from reportgen.rendering.sections.model_charts import importance_chart, learning_charts, logged_pictures
from reportgen.rendering.words.model_text import (
    dataset_size,
    dataset_use,
    input_name,
    kind_of_model,
    library_name,
    logged_number,
    main_libraries,
    parameter_value,
    some_of,
)
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.model_account import NOT_SET, LoggedDataset, ModelAccount, ModelInput, Tuning, Unread
from reportgen.report.model_run import account_of
from reportgen.resources import translatable as _

_MOST_INPUTS = 40
_MOST_DATASETS = 8
_MOST_PARAMETERS = 60
_MOST_PARAGRAPHS = 8
_MOST_TUNED = 4
_LONGEST_PARAGRAPH = 600
_IN_ONE_COLUMN = 3
_INPUT_KINDS = {
    **dict.fromkeys(["double", "float", "long", "integer"], _("Numbers")),
    "string": _("Text"),
    "boolean": _("Yes or no"),
    "datetime": _("Dates"),
}
_UNREAD: dict[Unread, str] = {
    "model": _("the description of the saved model"),
    "champion": _("how the current model was built"),
    "description": _("the registry's description"),
    "files": _("the run's files"),
    "curves": _("the history of the training"),
    "trials": _("the tuning trials"),
    "importances": _("the importances"),
    "pictures": _("a logged figure"),
}


def model(words: Wording) -> Section | None:
    say, account = words.say, account_of(words.report)
    facts = [Entry(name, text) for name, text in _facts(account, words) if text]
    # An evaluation logs its questions as a data set, of which the section on the test data tells.
    datasets = [each for each in account.build.datasets if each.is_training or not words.report.grades]
    exhibits = [
        _datasets(datasets, words),
        *_parameters(account.build.parameters, words),
        *_tuning(account.tuning, words),
        *learning_charts(account.curves, words),
        importance_chart(account.importances, words) if account.importances else None,
        *logged_pictures(account.pictures, words),
        _unread(account, words),
    ]
    if not (facts or any(exhibits)):
        return None
    if trained := _trained(account, words):
        # A prompt or an agent is seldom trained.
        facts.append(Entry(say("Recorded") if words.report.grades else say("Trained"), trained))
    lead = say("This is what the model's team recorded in MLflow. None of it was measured for this report.")
    if account.shares_its_run:
        lead = words.sentences(
            lead, say("Its run logged several models, so some of it may be about another.")
        )
    return Section.of(say("The model"), lead, Entries(facts), *exhibits)


def _facts(account: ModelAccount, words: Wording) -> Iterator[tuple[str, str]]:
    say, build = words.say, account.build
    yield say("Description"), _description(account.description, words)
    yield say("This version"), _description(account.version_description, words)
    yield say("Kind of model"), kind_of_model(build, words)
    yield say("Inputs"), _inputs(build.inputs, words)
    versions = [f"{library_name(name)} {build.libraries[name]}" for name in main_libraries(build.libraries)]
    yield say("Libraries"), some_of(versions, 5, words)


def _description(paragraphs: Sequence[str], words: Wording) -> str:
    """Return the paragraphs, but for one that page 1 shows whole."""
    texts = [shortened(each, _LONGEST_PARAGRAPH) for each in paragraphs if each != short_purpose(words)]
    return "\n".join([*texts[:_MOST_PARAGRAPHS], words.more_in_json(len(texts[_MOST_PARAGRAPHS:]))]).strip()


def _trained(account: ModelAccount, words: Wording) -> str:
    if (day := account.build.trained_on) is None:
        return ""
    if not (commit := account.build.commit):
        return words.say("{date}. No commit was recorded.", date=words.language.date(day))
    return words.say(
        "{date}, from commit {commit}", date=words.language.date(day), commit=shortened(commit[:12])
    )


def _inputs(inputs: Sequence[ModelInput], words: Wording) -> str:
    by_kind = defaultdict[str, list[ModelInput]](list)
    for each in inputs:
        by_kind[_INPUT_KINDS.get(each.type, _("Other"))].append(each)
    lines = []
    for kind, alike in by_kind.items():
        names = [input_name(each, words) for each in alike if each.name or each.type not in _INPUT_KINDS]
        listed = some_of(names, _MOST_INPUTS // len(by_kind), words) or words.say("without names")
        line = words.say(
            "{kind} ({total:count}): {names}", kind=words.say(kind), total=len(alike), names=listed
        )
        lines.append(line if len(inputs) > 1 else listed)
    return "\n".join(lines)


def _datasets(datasets: Sequence[LoggedDataset], words: Wording) -> Table:
    """List the logged data sets. Autolog logs one for each prediction, so those that look alike are one."""
    say, training = words.say, [each for each in datasets if each.is_training]
    trained_on = {each.digest for each in training} - {""}

    def described(each: LoggedDataset) -> tuple[str, ...]:
        is_reused = not each.is_training and each.digest in trained_on
        use = say("Evaluation, on the training rows") if is_reused else dataset_use(each, words)
        return use, short_name(each.name, 40), short_name(each.source, 40), dataset_size(each, words)

    rows = []
    for (use, name, source, size), alike in Counter(map(described, datasets)).items():
        detail = say("{total:count} of this name and size", total=alike) if alike > 1 else ""
        named = text_cell(" · ".join(dict.fromkeys(filter(None, (name, source)))), detail)
        rows.append(named_row(use, named, text_cell(size)))
    title = say("The data sets that the run logged")
    if len(training) == 1 and training[0].rows:
        title = say("It was trained on {rows:count} rows", rows=training[0].rows)
    head = [say("Used for"), say("Logged as"), say("Size")]
    return Table(
        title, head, rows[:_MOST_DATASETS], words.more_in_json(len(rows[_MOST_DATASETS:])), inline=True
    )


def _tuning(tuning: Tuning | None, words: Wording) -> list[Part]:
    if tuning is None:
        return []
    say = words.say
    tried = say(
        _("At least {total:count} settings were tried")
        if tuning.may_be_more
        else _("{total:count} settings were tried"),
        total=tuning.tried,
    )
    if not tuning.best:
        return headed(tried, Text(say("The trials logged no metric whose name says which was best.")))
    names = [*tuning.best[0].parameters]
    shown, scores = names[:_MOST_TUNED], [trial.score for trial in tuning.best]
    rows = [
        named_row(
            words.count(1 + scores.index(trial.score)),
            *(Cell(parameter_value(trial.parameters[name], words, 20)) for name in shown),
            Cell(logged_number(trial.score, words)),
            kind="main" if trial.score == scores[0] else "",
        )
        for trial in tuning.best
    ]
    title = say("{tried}, and the best scored {score}", tried=tried, score=logged_number(scores[0], words))
    note = words.sentences(
        say("The best of many scores flatters the model, and is not a result on the test data."),
        say("Further parameters that were varied: {more:count}.", more=len(names) - len(shown))
        if names != shown
        else "",
    )
    head = [say("Rank"), *_without_steps(shown), short_name(tuning.metric, 24)]
    return [Table(title, head, rows, note, inline=True)]


def _without_steps(names: Sequence[str]) -> list[str]:
    """Drop the pipeline's step from each name, as in `forest__max_depth`, if the names still differ."""
    short = [name.rpartition("__")[2] for name in names]
    return [short_name(name, 24) for name in (short if len({*short}) == len(names) else names)]


def _parameters(logged: dict[str, str], words: Wording) -> list[Part]:
    say = words.say
    given = [
        Row([text_cell(short_name(name, 44)), text_cell(parameter_value(value, words, 40))])
        for name, value in logged.items()
        if value != NOT_SET
    ]
    rows, unset = given[:_MOST_PARAMETERS], len(logged) - len(given)
    note = words.sentences(
        words.say_counted("One parameter was not set.", "{n:count} parameters were not set.", unset)
        if unset
        else "",
        withheld_parameters(words),
        words.with_full_stop(words.more_in_json(len(given) - len(rows))),
    )
    notes = not_empty(Text(note, "note"))
    if not rows:
        return [Heading(say("Parameters")), *notes] if notes else []
    half, head = max(ceil(len(rows) / 2), _IN_ONE_COLUMN), [say("Parameter"), say("Value")]
    left, right = (not_empty(Table("", head, each, inline=True)) for each in (rows[:half], rows[half:]))
    return [Heading(say("Parameters")), Columns(left, right), *notes]


def _unread(account: ModelAccount, words: Wording) -> Text | None:
    if not account.unread:
        return None
    parts = words.language.listed([words.say(_UNREAD[part]) for part in account.unread])
    return Text(words.say("Left out, as it could not be read or is too large: {parts}.", parts=parts), "note")
