from pathlib import Path

import pandas as pd
import pytest
from sklearn import metrics

import reportgen as api
from reportgen.disclosure.excerpt import excerpt_of
from reportgen.rendering.renderer import Renderer
from tests.disclosure.clinic import SIZES, all_said, patients, settings
from tests.rendering.reading import text_of


def lines(report):
    (shown,) = excerpt_of(report).slices
    return {group.name: (group.candidate.overall["rows"].value, group.pooled) for group in shown.groups}


def test_small_groups_are_one_line_with_the_next_smallest_and_stay_whole_in_the_table():
    table = patients()
    report = api.evaluate(table, settings())
    assert lines(report) == {"north": (44, 2), "south": (300, None), "east": (400, None)}
    pooled = table[~table.clinician.isin(["south", "east"])]
    line = next(group for group in excerpt_of(report).slices[0].groups if group.pooled)
    recall = metrics.recall_score(pooled.y, pooled.p >= 0.5)
    assert line.candidate.at["0.5"]["recall"].value == pytest.approx(recall)
    east = next(group for group in report.slices[0].groups if group.name == "east")
    assert line.gaps.at["0.5"]["recall"].value == pytest.approx(
        recall - east.candidate.at["0.5"]["recall"].value
    )
    assert "rare-" not in all_said(report)
    assert "north and 2 very small groups" in text_of(Renderer(report).html(), "slices")
    folder = api.render(report, "report", formats="json")
    assert all(name in (folder / "metrics.csv").read_text() for name in SIZES)
    assert [len(each.groups) for each in report.slices] == [len(SIZES)]


def test_small_groups_that_make_ten_together_take_in_no_other():
    report = api.evaluate(patients({"rare-a": 4, "rare-b": 6, "ten": 10, "east": 400}), settings())
    assert lines(report) == {"": (10, 2), "ten": (10, None), "east": (400, None)}


def test_the_reference_is_not_taken_in_while_another_group_can_be():
    asked = settings(slices={"clinician": {"column": "clinician", "reference": "north"}})
    assert lines(api.evaluate(patients(), asked))["south"] == (304, 2)


def test_no_gap_is_shown_from_a_small_reference():
    report = api.evaluate(
        patients(), settings(slices={"clinician": {"column": "clinician", "reference": "rare-two"}})
    )
    assert all(group.gaps is None for group in excerpt_of(report).slices[0].groups)
    assert "group against" not in Renderer(report).html()


@pytest.mark.parametrize(
    "gate",
    [
        {"at_least": 0.6},
        {"at_least": 0.6, "basis": "estimate"},
        {"max_gap": 0.1},
        {"min_ratio": 0.8, "blocking": False},
    ],
)
def test_a_gate_that_rests_on_a_small_group_keeps_its_status_and_shows_no_figure(gate):
    gates = {"found": {"metric": "recall", "slice": "clinician"} | gate}
    report = api.evaluate(patients({"rare-nine": 9, "south": 300, "east": 400}), settings(gates))
    (whole,), (shown,) = report.gates, excerpt_of(report).gates
    assert (whole.group, whole.status) == ("rare-nine", "fail")
    assert (shown.status, shown.estimate.value, shown.group) == ("fail", None, None)
    said = all_said(report)
    assert "rare-" not in said
    assert "a group of under ten cases, so only metrics.csv shows it" in said


def test_a_finding_on_a_small_group_is_still_told_without_its_name():
    report = api.evaluate(patients({"rare-nine": 9, "south": 300, "east": 400}), settings({}))
    assert "rare-nine" in {each.values.get("group") for each in report.findings}
    assert [each.code for each in excerpt_of(report).findings].count("small-group-stands-out") == 1
    said = all_said(report)
    assert "rare-" not in said
    assert "no group is clearly weaker" not in said.lower()
    assert "holds a clearly weaker group" in said


def test_a_report_that_measured_no_pool_shows_how_many_cases_it_holds():
    report = api.evaluate(patients(), settings())
    earlier = report.model_copy(update={"slices": (report.slices[0].model_copy(update={"pooled": None}),)})
    assert lines(earlier) == lines(report)
    assert "rare-" not in all_said(earlier)


def test_a_short_period_is_drawn_with_the_next_shortest():
    table = patients({"2026-01-05": 300, "2026-02-05": 200, "2026-03-05": 300, "2026-04-01": 2})
    report = api.evaluate(table, settings({}, slices={"month": {"column": "clinician", "every": "month"}}))
    assert list(lines(report).items()) == [
        ("2026-01", (300, None)),
        ("2026-02", (202, 1)),
        ("2026-03", (300, None)),
    ]
    assert "pooled as “2026-02 and one very small group”" in text_of(Renderer(report).html(), "slices")


def test_a_comparison_names_no_small_group_for_any_run():
    table = patients()
    runs = {"first": table, "second": table.assign(p=table.p**2)}
    report = api.compare(runs, settings())
    assert all("rare-" in run.gates[0].group for run in report.ranking.runs)
    assert "rare-" not in all_said(report)


def test_a_recheck_names_no_group_that_was_or_is_small_or_has_few_outcomes():
    signed = api.render(api.evaluate(patients(), settings()), Path("signed"), formats="json")
    now = patients({"rare-new": 2, "rare-late": 200, "north": 400, "south": 60, "east": 300}, seed=1)
    late = now.index[now.clinician == "rare-late"][3:]
    report = api.recheck(signed, now.assign(y=now.y.astype(pd.Int64Dtype()).mask(now.index.isin(late))))
    assert "rare-late" in {each.part for each in report.recheck.labels.gaps}
    assert "rare-" not in all_said(report)
    (shift,) = excerpt_of(report).recheck.groups
    assert dict(zip(shift.bins, shift.now, strict=True))[""] == pytest.approx(262 / 962)


def test_a_group_whose_own_figure_is_shown_is_not_the_one_that_is_taken_in():
    gates = {"north": {"metric": "recall", "at_least": 0.6, "slice": "clinician", "group": "north"}}
    report = api.evaluate(patients(), settings(gates))
    assert lines(report) == {"north": (40, None), "south": (304, 2), "east": (400, None)}


def test_if_it_must_be_taken_in_its_own_figure_is_withheld_as_the_rest_would_follow_by_subtraction():
    table = patients({"rare-two": 2, "south": 300, "east": 400})
    table.loc[(table.clinician == "south") & (table.case % 3 > 0), "p"] = 0.1
    gates = {"south": {"metric": "fnr", "at_most": 0.2, "slice": "clinician", "group": "south"}}
    gates["east"] = gates["south"] | {"group": "east"}
    report = api.evaluate(table, settings(gates))
    assert lines(report) == {"south": (302, 1), "east": (400, None)}
    south, east = report.gates
    shown = [(gate.status, gate.estimate.value) for gate in excerpt_of(report).gates]
    assert shown == [("fail", None), ("pass", east.estimate.value)]
    said = all_said(report)
    assert repr(south.estimate.value)[:10] not in said
    assert "“south” differs clearly from others" in said
    folder = api.render(report, "signed", formats="json")
    assert repr(south.estimate.value)[:10] not in all_said(api.recheck(folder, patients(seed=1)))


def test_a_group_that_another_slice_shows_whole_is_not_the_one_that_is_taken_in():
    table = patients()
    slices = {"clinician": {"column": "clinician"}, "site": {"column": "site"}}
    report = api.evaluate(table.assign(site=table.clinician == "north"), settings({}, slices=slices))
    assert [group.name for group in excerpt_of(report).slices[0].groups if group.pooled] == ["south"]


def test_a_note_does_not_name_a_small_group():
    report = api.evaluate(
        patients({"None": 2, "south": 300, "east": 400}).astype({"clinician": str}), settings()
    )
    codes = [[each.code for each in one.findings] for one in (report, excerpt_of(report))]
    assert ["word-kept-as-value" in each for each in codes] == [True, False]


def test_a_rechecks_pool_holds_ten_known_outcomes_and_its_shift_ten_cases():
    then = patients({"rare-gone": 2, "north": 200, "south": 300})
    signed = api.render(api.evaluate(then, settings()), Path("signed"), formats="json")
    now = patients({"rare-a": 9, "rare-b": 1, "north": 200, "south": 300}, seed=1)
    report = api.recheck(signed, now.assign(y=now.y.astype(pd.Int64Dtype()).mask(now.clinician == "rare-a")))
    line = next(group for group in excerpt_of(report).slices[0].groups if group.pooled)
    assert line.candidate.overall["labelled"].value >= 10
    (shift,) = excerpt_of(api.recheck(signed, now[~now.clinician.str.startswith("rare")])).recheck.groups
    assert (shift.bins, shift.then[-1]) == (("south", ""), pytest.approx(202 / 502))


@pytest.mark.parametrize("wrong", [1, 8])
def test_a_small_group_in_which_every_class_is_mistaken_is_measured(wrong):
    rows = [("a", "b", "rare")] * wrong + [(name, name, "large") for name in "abc" * 30]
    report = api.evaluate(pd.DataFrame(rows, columns=["y", "p", "g"]), label="y", predicted="p", slices="g")
    figure = report.slices[0].groups[0].candidate.overall["specificity_micro"]
    assert figure.low < figure.value == 0.5 < figure.high
