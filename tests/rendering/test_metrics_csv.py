import csv
import subprocess
import sys
from io import StringIO

import pandas as pd
import pytest

import reportgen
from reportgen.rendering.metrics_csv import metrics_csv
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")
PLACE = ("model", "slice", "group", "class", "threshold", "metric")


def rows_of(report):
    return list(csv.DictReader(StringIO(metrics_csv(report).decode("utf-8-sig"))))


@pytest.mark.parametrize("scenario", ["pass", "labels", "4 classes"])
def test_no_two_rows_have_the_same_place(scenario):
    places = [tuple(row[column] for column in PLACE) for row in rows_of(report_of(scenario))]
    assert len(places) == len(set(places)) > 50


def test_figures_are_unrounded_and_projections_have_rows_of_their_own():
    report = report_of("pass")
    rows = {
        (row["model"], row["metric"]): row
        for row in rows_of(report)
        if not row["slice"] and row["threshold"] == "review"
    }
    expected = {
        ("candidate", "precision"): report.candidate.at["review"]["precision"],
        ("candidate", "precision_projected"): report.projection.at["review"]["precision"],
        ("champion", "recall"): report.comparison.champion.at["review"]["recall"],
        ("difference", "recall_equal_workload"): report.comparison.equal_workload["review"].difference[
            "recall"
        ],
    }
    for place, estimate in expected.items():
        assert [float(rows[place][end]) for end in ("value", "low", "high")] == [
            estimate.value,
            estimate.low,
            estimate.high,
        ]


def test_an_undefined_figure_is_empty_and_says_why():
    recall = next(row for row in rows_of(report_of("one class")) if row["metric"] == "recall")
    assert (recall["value"], recall["note"]) == ("", "there are no positives")


def test_names_cannot_run_as_formulas_and_numbers_are_left_alone():
    names = ["=1+1", "@SUM(A1)", "+cmd", "-2+3", "-1", "NA", "a,b", "bell\x07"]
    table = pd.DataFrame({"y": [0, 1] * 8, "s": [-2.0, 3.0] * 8, "g": sorted(names * 2)})
    rows = rows_of(reportgen.evaluate(table, label="y", score="s", thresholds=[-1], slices=["g"]))
    assert {row["group"] for row in rows} == {
        "",
        "'=1+1",
        "'@SUM(A1)",
        "'+cmd",
        "'-2+3",
        "-1",
        "NA",
        "a,b",
        "bell\\x07",
    }
    assert {(row["threshold"], row["value"]) for row in rows if row["metric"] == "threshold"} == {
        ("-1", "-1")
    }


def test_the_csv_the_summary_and_the_mail_load_no_drawing_library():
    program = (
        "import sys, reportgen.rendering.metrics_csv, reportgen.rendering.mail_body;"
        "sys.exit(bool({'matplotlib', 'weasyprint'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
