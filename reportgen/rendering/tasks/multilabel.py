"""What a document says and draws of a model that gives each case any number of labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reportgen.rendering.cells import (
    bare_cell,
    count_figure,
    figure_cell,
    key_figure,
    reading_cell,
    text_cell,
)
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart, Sketch
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_steps, prevalence_of
from reportgen.rendering.charts.plot import HALF, LARGE, Plot
from reportgen.rendering.document import Cell, Entry, Part, Row, Section, Table, in_pairs
from reportgen.rendering.sections.champion import contrasts_table
from reportgen.rendering.sections.first_page import Highlights, threshold_fact
from reportgen.rendering.sections.metric_tables import averages_table, baselines, measures_table
from reportgen.rendering.tasks.task_view import TaskView
from reportgen.rendering.words.error_words import FALSE_ALARMS, MISSES
from reportgen.rendering.words.scaled_counts import ScaledCounts, confusion_counts, scaled, scaled_counts
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import (
    figures_at,
    labels_against_champion,
    labels_to_judge,
    thresholds_by_label,
    value_of,
    weakest_labels,
)
from reportgen.report.model import Curve
from reportgen.resources import translatable as _

_MOST_IN_BODY = 15
_MOST_IN_ALL = 200
_MOST_AGAINST_CHAMPION = 10
_MOST_THRESHOLDS = 5
_AT_THRESHOLDS = ("recall_micro", "precision_micro", "f1_micro", "f1_macro", "hamming_loss", "exact_match")
_SOLVED_ON = {
    "tuning": _("Thresholds that were not fixed were solved for each label on the tuning data: {rule}."),
    "test": _("Thresholds that were not fixed were solved for each label on the test data: {rule}."),
}
_FEWEST_SCATTERED = 5
_MOST_NAMED = 3
_MOST_CURVES = 4
_SKETCH = (64, 22)
_PLAIN_NAMES = {
    "recall": _("Share of {cases} caught"),
    "precision": _("Share right, when given"),
    "fnr": _("Share of true labels missed"),
    "fpr": _("Share of absent labels given by mistake"),
    "recall_micro": _("Share of true labels caught"),
    "precision_micro": _("Share of given labels that are right"),
    "f1_micro": _("Balance of misses and false alarms (F1)"),
    "recall_macro": _("Share caught, averaged over labels"),
    "precision_macro": _("Share right when given, averaged over labels"),
    "f1_macro": _("Balance of errors, averaged over labels (F1)"),
    "average_precision_micro": _("Ranking quality, from 0 to 1 (average precision)"),
    "average_precision_macro": _("Ranking quality, averaged over labels (average precision)"),
    "roc_auc_micro": _("Ranking quality, from 0 to 1 (ROC AUC)"),
    "roc_auc_macro": _("Ranking quality, averaged over labels (ROC AUC)"),
    "exact_match": _("Share of {cases} with every label right"),
    "hamming_loss": _("Share of all yes-or-no answers that are wrong"),
}


class _Counted(NamedTuple):
    cases: ScaledCounts
    """The cases that have every label right, and the other cases."""
    labels: ScaledCounts
    """The labels that each model found, missed, gave by mistake and rightly left off."""


def _outcome_sentence(words: Wording) -> str:
    if (counted := _page_one_counts(words)) is None:
        return words.say("Not every label has a threshold, so the report cannot say which would be given.")
    tp, fn, fp, _tn = counted.labels.models[0]
    found, total, missed, wrong = counted.labels.shown(words, tp, tp + fn, fn, fp)
    errors = words.say(
        "It catches {found} of their {total} true labels, misses {missed} and gives {wrong} by mistake.",
        found=found,
        total=total,
        missed=missed,
        wrong=wrong,
    )
    return words.sentences(_all_right(counted, words), errors)


def _highlights(words: Wording) -> Highlights:
    say, report = words.say, words.report
    if (counted := _page_one_counts(words)) is None:
        keys = [key for key in ("roc_auc_micro", "average_precision_micro") if words.value(key) is not None]
        return Highlights(_outcome_sentence(words), [key_figure(key, words) for key in keys])
    labels = counted.labels
    catches, clears = "recall_micro", "specificity_micro"
    numbers = [
        count_figure(say("Labels caught"), say("true, and given"), labels, 0, catches, words, price=clears),
        count_figure(
            say("False alarms"), say("labels given by mistake"), labels, 2, clears, words, price=catches
        ),
        count_figure(
            say("Labels missed"), say("true, but not given"), labels, 1, catches, words, price=clears
        ),
    ]
    (total,) = labels.shown(words, sum(labels.models[0][:2]))
    in_all = say(
        "In all there are {total} true labels, from a list of {labels:count}:",
        total=total,
        labels=len(report.data.classes),
    )
    return Highlights(
        words.sentences(_all_right(counted, words), in_all),
        numbers,
        [_weakest(words)],
        _facts(words),
        _weakest(words),
    )


def _scaling_note(words: Wording) -> str:
    counted = _page_one_counts(words)
    return counted.cases.note(words) if counted else ""


def _weakest(words: Wording) -> str:
    report = words.report
    if not (names := labels_to_judge(report)) or len(report.data.classes) == 1:
        return ""
    figures, name = figures_at(report.candidate.classes[names[0]], report.operating), short_name(names[0], 28)
    if (recall := value_of(figures, "recall")) is None:
        return ""
    if not recall:
        return words.say("The weakest label is “{name}”, which the model never catches.", name=name)
    return words.say(
        "The weakest label is “{name}”: the model catches {recall} of its cases, and is right {precision} of "
        "the times that it gives it.",
        name=name,
        recall=words.share(recall, 0),
        precision=words.share(value_of(figures, "precision") or 0.0, 0),
    )


def _all_right(counted: _Counted, words: Wording) -> str:
    (right,) = counted.cases.shown(words, counted.cases.models[0][0])
    of_all = counted.cases.of_all(words)
    return words.say("{of_all}, the model gets every label right for {right}.", of_all=of_all, right=right)


def _facts(words: Wording) -> list[Entry]:
    say, values = words.say, sorted({*thresholds_by_label(words.report).values()})
    if not values:
        return []
    low, high = words.score(values[0]), words.score(values[-1])
    if len(values) == 1:
        return [threshold_fact(say("Gives a label at a score of {value} or more", value=low), words)]
    return [Entry(say("Threshold"), say("Each label has its own, from {low} to {high}", low=low, high=high))]


def _page_one_counts(words: Wording) -> _Counted | None:
    """Return the scaled counts, or None if some label has no threshold to decide by."""
    if (exact := words.value("exact_match")) is None:
        return None
    models, labels = confusion_counts(words.report), len(words.report.data.classes)
    mass = sum(map(sum, models[0])) / labels
    cases = scaled_counts([[(exact * mass, (1 - exact) * mass)]], words)
    return _Counted(cases, scaled(models, cases.base * labels))


def _errors(words: Wording) -> Section:
    say, names = words.say, weakest_labels(words.report)
    lead = words.sentences(
        say("A case can have any number of labels, so each label is judged as a yes-or-no question."),
        _weakest(words),
        _scaling_note(words),
    )
    title, note = say("Every label, weakest first"), _reading(words)
    if len(names) > _MOST_IN_BODY:
        title = say(
            "The weakest {shown:count} of {total:count} labels", shown=_MOST_IN_BODY, total=len(names)
        )
        is_omitted = "further" in words.report.settings.report.omit
        note = words.sentences(note, "" if is_omitted else say("The appendix has the others."))
    table = _by_label(title, names[:_MOST_IN_BODY], note, words)
    return Section.of(say("Errors by label"), lead, _all_labels(words), table, *_weakest_curves(words))


def _other_labels(words: Wording) -> Table:
    names = weakest_labels(words.report)
    note = words.say(
        "The report shows {shown:count} of {total:count} labels; metrics.csv has all.",
        shown=_MOST_IN_ALL,
        total=len(names),
    )
    title = words.say("The other labels, weakest first")
    return _by_label(title, names[_MOST_IN_BODY:_MOST_IN_ALL], note * (len(names) > _MOST_IN_ALL), words)


def _reading(words: Wording) -> str:
    return words.sentences(
        words.say("Labels are ranked by F1, which is high only when recall and precision both are.")
        if "f1_micro" in words.figures
        else "",
        _how_solved(words),
        words.say("Small figures are 95% intervals."),
        words.say("A curve shows precision against recall, with a dot at the label's threshold.")
        if words.report.data.scale
        else "",
    )


def _how_solved(words: Wording) -> str:
    for threshold in words.report.thresholds:
        if threshold.name == words.report.operating and threshold.solved_on:
            return words.say(_SOLVED_ON[threshold.solved_on], rule=words.rule(threshold))
    return ""


def _by_label(title: str, names: Sequence[str], note: str, words: Wording) -> Table:
    say, report, judged = words.say, words.report, set(labels_to_judge(words.report))
    bare, rates = {"positives": say("Cases")}, ["average_precision", "roc_auc"]
    if "f1_micro" in words.figures:
        bare = {"tp": say("Caught"), "fn": say("Missed"), "fp": say("False alarms")}
        rates = ["recall", "precision"]
    if report.operating:
        bare = {"threshold": say("Threshold")} | bare
    rows = []
    for name in names:
        figures = figures_at(report.candidate.classes[name], report.operating)
        remark = say("too few to judge") if value_of(figures, "positives") else say("no case in the test")
        cells = [
            text_cell(short_name(name, 28), "" if name in judged else remark),
            *(bare_cell(words, key, figures.get(key)) for key in bare),
            *(
                bare_cell(words, key, None)
                if figures[key].value is None
                else figure_cell(words, key, figures[key])
                for key in rates
            ),
            *([Cell(sketch=_sketch(name, words))] if report.data.scale else []),
        ]
        rows.append(Row(cells, "" if name in judged else "muted"))
    head = [
        say("Label"),
        *bare.values(),
        *map(words.metric, rates),
        *([say("Curve")] if report.data.scale else []),
    ]
    return Table(title, head, rows, note)


def _champion_parts(words: Wording) -> list[Table]:
    say = words.say
    for key in ("f1", "average_precision"):
        if changes := labels_against_champion(words.report, key):
            break
    else:
        return []
    readings, shown = [each.reading for each in changes], changes[:_MOST_AGAINST_CHAMPION]
    title = say(
        "{metric} is clearly better for {better:count} of {total:count} labels, and clearly worse for "
        "{worse:count}",
        metric=words.metric(key),
        better=readings.count("better"),
        worse=readings.count("worse"),
        total=len(changes),
    )
    note = words.sentences(
        say("Labels with too few cases are left out.") * (len(changes) < len(words.report.data.classes)),
        say("These are the {shown:count} that fared worst.", shown=len(shown)) * (len(shown) < len(changes)),
        say("Among many labels some differ by luck. The readings allow for that, and the intervals do not."),
    )
    names = (say("Label"), [short_name(each.label, 28) for each in shown])
    table = contrasts_table(title, [each.contrast for each in shown], words, note, names)
    unclear = reading_cell(words, shown[0].contrast._replace(difference=Estimate()))
    rows = [
        Row([*row.cells[:-1], unclear]) if each.reading == "unclear" else row
        for row, each in zip(table.rows, shown, strict=True)
    ]
    return [replace(table, rows=rows)]


def _appendix_parts(words: Wording) -> list[Table | None]:
    say = words.say
    whole = {
        key: found for key, found in words.figures.items() if words.definition(key).tasks == ("multilabel",)
    }
    note = say("Macro counts every label alike. Micro pools them, so common labels count for more.")
    return [
        averages_table(say("Averages over the labels"), note, words),
        measures_table(say("All labels together"), words, {say("This model"): whole}, baselines(words)),
        _at_thresholds(words),
        _other_labels(words),
    ]


def _at_thresholds(words: Wording) -> Table | None:
    if len(at := words.report.candidate.at) < 2:
        return None
    names = sorted(at, key=lambda name: name != words.report.operating)[:_MOST_THRESHOLDS]
    columns = {words.threshold(name, 14): {key: at[name][key] for key in _AT_THRESHOLDS} for name in names}
    note = words.say("metrics.csv has the other thresholds.") if len(names) < len(at) else ""
    return measures_table(words.say("All labels together, at each threshold"), words, columns, {}, note)


def _all_labels(words: Wording) -> Chart | None:
    say, report = words.say, words.report
    judged = [(*place, name) for name in labels_to_judge(report) if (place := _operating_point(name, words))]
    if len(judged) < _FEWEST_SCATTERED:
        return None
    recalls, precisions, _names = zip(*judged, strict=True)
    plot = Plot(words, Axis(), Axis(), (LARGE[0], 170))
    plot.scatter(recalls, precisions)
    plot.points(judged[:_MOST_NAMED])
    title = say(
        "From label to label, the model catches between {low:share} and {high:share} of the cases",
        low=min(recalls),
        high=max(recalls),
    )
    note = words.sentences(
        say("Each dot is a label, and the top right corner is perfect."),
        say("Labels that are never given or have too few cases are left out.")
        if len(judged) < len(report.data.classes)
        else "",
    )
    return plot.chart(title, *_axis_titles(words), note, name="label_scatter")


def _weakest_curves(words: Wording) -> list[Part]:
    charts = []
    for name in weakest_labels(words.report)[:_MOST_CURVES]:
        if curve := _curve(name, words):
            plot = _drawn(curve, name, words, HALF, words.say("At its threshold"))
            plot.level(share := prevalence_of(curve), words.say("At random ({share:share})", share=share))
            area = value_of(words.report.candidate.classes[name].overall, "average_precision")
            title = words.say(
                "“{name}” has an average precision of {value}",
                name=short_name(name, 20),
                value=words.figure("average_precision", area),
            )
            charts.append(plot.chart(title, *_axis_titles(words), name="precision_recall"))
    return in_pairs(*charts)


def _sketch(name: str, words: Wording) -> Sketch | None:
    """Draw a label's curve without axes, small enough for a table cell."""
    curve = _curve(name, words)
    return _drawn(curve, name, words, _SKETCH).sketch() if curve else None


def _curve(name: str, words: Wording) -> Curve | None:
    curve = words.report.multilabel.curves.get(name) if words.report.multilabel else None
    return curve if curve and has_both_classes(curve) else None


def _drawn(curve: Curve, name: str, words: Wording, size: tuple[int, int], key: str = "") -> Plot:
    plot = Plot(words, Axis(), Axis(), size)
    plot.steps(*precision_recall_steps(curve), "main" if key else "thin")
    if place := _operating_point(name, words):
        plot.scatter(place[:1], place[1:], key, 7 if key else 4)
    return plot


def _operating_point(name: str, words: Wording) -> tuple[float, float] | None:
    figures = figures_at(words.report.candidate.classes[name], words.report.operating)
    recall, precision = value_of(figures, "recall"), value_of(figures, "precision")
    return None if recall is None or precision is None else (recall, precision)


def _axis_titles(words: Wording) -> tuple[str, str]:
    return words.say("Recall (share caught)"), words.say("Precision (share right, when given)")


def _truth(words: Wording) -> str:
    if isinstance(column := words.report.settings.data.label, str):
        return words.say("A case's true labels are those listed in “{column}”.", column=short_name(column))
    return words.say("Each label has a column that says whether a case truly has it.")


MULTILABEL = TaskView(
    run_metrics=(
        "precision_micro",
        "recall_micro",
        "f1_micro",
        "f1_macro",
        "hamming_loss",
        "exact_match",
        "average_precision_macro",
    ),
    headline_metrics=("recall_micro", "precision_micro", "f1_macro", "exact_match"),
    key_metrics=("recall_micro", "precision_micro", "exact_match"),
    group_metrics=("fpr", "recall_micro"),
    errors=(
        replace(
            MISSES,
            too_much=_("It misses too many labels"),
            maybe_too_much=_("It may miss too many labels"),
            in_a_group=_("It misses more labels in one group"),
            compared=_("Of {base} true labels, {value} are missed in {place}, against {rest} {where}."),
        ),
        replace(
            FALSE_ALARMS,
            compared=_(
                "Of {base} labels that do not apply, {value} are given by mistake in {place}, against {rest} "
                "{where}."
            ),
        ),
    ),
    champion_metrics=(
        "f1_micro",
        "average_precision_micro",
        "recall_micro",
        "precision_micro",
        "f1_macro",
        "average_precision_macro",
        "exact_match",
    ),
    plain_names=_PLAIN_NAMES,
    in_every_class=_("{measure} for every label"),
    in_one_class=_("{measure} for the label “{name}”"),
    baselines=("nothing",),
    baseline_meaning=_("The line is what giving no label at all would score."),
    positives=lambda words: words.say("{cases} with the label", cases=words.cases),
    cases=lambda words: words.say(
        "{rows:count}, of which {positives:count} have at least one of the {labels:count} labels",
        rows=words.value("rows"),
        positives=words.value("positives"),
        labels=len(words.report.data.classes),
    ),
    outcome=_outcome_sentence,
    truth=_truth,
    output=Wording.score_scale,
    no_weak_group=lambda words: words.say(
        "No group is shown to get clearly more labels wrong than the rest."
    ),
    highlights=_highlights,
    sections=lambda words: {"errors": _errors(words)},
    champion_parts=_champion_parts,
    appendix_parts=_appendix_parts,
)
