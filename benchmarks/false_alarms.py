"""How often each finding appears on synthetic data without its fault. It may in at most 5% of reports."""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zlib import crc32

import numpy as np
from scipy.stats import binom

import reportgen
from benchmarks.sound_models import Design, Draw, settings_of
from reportgen.evaluation.recheck.reassess import reassess
from reportgen.evaluation.recheck.signed_report import signed_of
from reportgen.findings import KINDS
from reportgen.report.judgements import last_period_if_it_misses
from reportgen.sources.recheck_data import read_new_data
from reportgen.workflows.load_inputs import open_tables

MOST_FALSE_ALARMS, RUNS = 0.05, 80
LAST_PERIOD = "a recheck's last period misses a limit"
_CHANCE_OF_WRONG_BLAME = 0.05

_CLASSIFIERS = ("binary", "multiclass", "multilabel")


def _having(*traits):
    return lambda design: any(trait in design.has for trait in traits)


def _of(*tasks):
    return lambda design: design.task in tasks


def _has_groups(design):
    return design.groups > 1 or "recheck" in design.has


def _has_chances(design):
    return design.task in ("binary", "multiclass") and "hard labels" not in design.has


SIMULATED = {
    "no-better-than-random": _of(*_CLASSIFIERS),
    **dict.fromkeys(["score-inverted", "miscalibrated"], _has_chances),
    "label-score-inverted": _of("multilabel"),
    **dict.fromkeys(["no-better-than-constant", "intervals-too-narrow"], _of("regression")),
    "heavy-tailed-errors": lambda design: design.task == "regression" and "t3 errors" not in design.has,
    "over-capacity": _having("capacity"),
    **dict.fromkeys(["weak-group", "unequal-errors"], _has_groups),
    "miscalibrated-group": lambda design: _has_groups(design) and _has_chances(design),
    "weak-segment": _having("explore"),
    "worse-than-champion": _having("champion"),
    **dict.fromkeys(["overfit", "datasets-overlap"], _having("training set")),
    **dict.fromkeys(["tuning-resembles-test", "tuning-overlaps-test"], _having("tuning")),
    "repeated-ids": _having("row numbers"),
    "worse-than-naive": _having("one series"),
    "errors-correlated": _having("recheck"),
    **dict.fromkeys(["worse-than-signed", "scores-shifted", LAST_PERIOD], _having("recheck")),
    "mix-shifted": lambda design: design.groups > 1 and "recheck" in design.has,
    "labels-uneven": _having("labels missing"),
    "checks-uneven": _of("graded"),
}
"""The findings that rest on a statistical judgement, each with a test of whether a design can raise it."""

FACTS = (
    # What the test holds, or what the model did on it.
    *("one-class", "constant-label", "few-positives", "few-negatives", "few-cases", "few-clusters"),
    *("small-classes", "rare-labels", "labels-untested", "labels-never-found", "certain-and-wrong"),
    *("suspiciously-perfect", "suspiciously-exact", "flags-nothing", "flags-everything"),
    *("confidence-suspected", "scores-do-not-sum-to-one", "unknown-class-predicted", "training-rows"),
    # How two figures of this test compare. These give no interval, and claim nothing beyond the test.
    *("accuracy-misleading", "baseline-as-good", "no-saving", "projection-misses-gate"),
    # What the settings ask for.
    *("no-threshold", "threshold-rule-unmet", "threshold-tuned-on-test", "gate-on-total-cost"),
    *("gate-on-total", "judge-unchecked", "cross-validated"),
    *("champion-threshold-missing", "champion-threshold-assumed", "champion-tuned-on-test"),
    # How the tables were read.
    *("values-missing", "grades-missing", "champion-grades-missing", "grades-inferred", "yes-taken-for-pass"),
    *("rows-dropped", "rows-chosen", "tuning-rows-dropped", "zero-weight-rows", "labels-ignored"),
    *("labels-unused", "weights-unused", "counts-unused", "outputs-unused", "score-unused", "classes-merged"),
    *("label-inferred", "output-inferred", "decisions-inferred", "task-inferred", "champion-inferred"),
    *("id-inferred", "class-order-assumed", "scores-clipped", "threshold-from-file", "confidence-converted"),
    *("scores-subtracted", "percentages-read", "word-kept-as-value", "spellings-merged"),
    *("scores-on-grid", "errors-on-grid"),
    # What is on record about runs and earlier reports.
    *("self-reported", "dataset-followed", "predictions-assumed", "run-not-finished", "runs-apart"),
    *("ranked-on-tuned", "paired-by-position", "not-approved", "same-data", "review-overdue"),
    *("scorers-left-out", "scorers-differ", "grades-combined", "cases-untraced"),
    *("inputs-unknown", "evaluated-again"),
    *("labels-pending", "labels-missing", "labels-sampled", "label-column-absent"),
    # This one only stands in documents for a finding on a group, which is counted under its own code.
    "small-group-stands-out",
)
"""The findings that state a plain fact, and so cannot be false alarms."""

_TASKS = (*_CLASSIFIERS, "regression", "graded")
_UNEQUAL = ("very unequal", "champion")
DESIGNS = (
    *(Design(task, 20 * size, 20, has=("champion",)) for task in _TASKS for size in (4, 10, 30)),
    *(Design(task, 2_000, 40, has=_UNEQUAL) for task in _TASKS),
    *(
        Design(task, 1_000, 10, sampling, ("champion", "explore"))
        for task in _TASKS
        for sampling in ("weights", "clusters")
    ),
    *(Design(task, 1_000, 4, has=("recheck",)) for task in _TASKS),
    *(Design(task, 300, has=("training set", "folds", "row numbers")) for task in _TASKS),
    Design("binary", 5_000, 10, "negatives 1 in 5", ("champion", "explore"), prevalence=0.02),
    Design("binary", 2_000, 20, has=("strong", "champion", "explore"), prevalence=0.02),
    Design("binary", 300, has=("strong",)),
    Design("binary", 600, 20, has=("hard labels", "champion", "explore")),
    Design("binary", 2_000, has=("capacity",)),
    Design("binary", 1_000, has=("rounded", "training set", "tuning")),
    Design("binary", 100, has=("training set", "tuning", "row numbers")),
    *(
        Design("binary", 1_000, 4, sampling, ("recheck", "labels missing"))
        for sampling in ("plain", "weights", "clusters")
    ),
    Design("regression", 1_000, 10, has=("t3 errors", "champion", "explore")),
    Design("regression", 1_000, has=("t3 errors", "recheck")),
    *(Design("regression", rows, has=("one series",)) for rows in (60, 500)),
)


def alarms(design, run):
    """Return the codes that one seeded report raises."""
    random = np.random.default_rng([crc32(repr(design).encode()), run])
    draw, settings = Draw(design, random), settings_of(design)
    with TemporaryDirectory() as folder:

        def further_table(name):
            draw.table().to_parquet(path := Path(folder, f"{name}.parquet"))
            return {"source": str(path)}

        if "training set" in design.has:
            settings["datasets"] = {"train": further_table("train")}
        if "tuning" in design.has:
            settings["tuning"] = further_table("tuning")
        report = reportgen.evaluate(draw.table(), settings)
    if "recheck" in design.has:
        new = draw.table()
        report = _rechecked(report, draw.without_some_labels(new) if "labels missing" in design.has else new)
    # A milder form of a finding says only that the test is too small to tell, which is a fact.
    codes = {each.code for each in report.findings if each.severity == KINDS[each.code].severity}
    return codes | ({LAST_PERIOD} if report.recheck and last_period_if_it_misses(report) else set())


def _rechecked(report, table):
    signed, settings = signed_of(report, "approved", []), report.settings
    with open_tables(settings, table, None) as opened:
        return reassess(signed, read_new_data(settings, opened, report.data.task, signed.classes, ()))


def counted(design, runs):
    return Counter(code for run in range(runs) for code in alarms(design, run))


def is_shown_to_exceed(alarms, reports, cells):
    """Apply the exact binomial test, with Bonferroni's correction for the number of cells."""
    return binom.sf(alarms - 1, reports, MOST_FALSE_ALARMS) < _CHANCE_OF_WRONG_BLAME / cells


def print_false_alarms(pool, runs=RUNS):
    """Returns the number of findings that are shown to appear too often, in one design or over all."""
    counts = dict(zip(DESIGNS, pool.map(partial(counted, runs=runs), DESIGNS), strict=True))
    by_code = {
        code: {design: counts[design][code] for design in DESIGNS if can_raise(design)}
        for code, can_raise in SIMULATED.items()
    }
    cells, too_often = sum(len(each) + 1 for each in by_code.values()), []
    print(f"\n## False alarms, in {runs:,} reports for each of {len(DESIGNS)} designs\n")
    print("| Finding | Designs | Over all | At worst | Where |")
    print("|---|--:|--:|--:|---|")
    for code, found in by_code.items():
        worst, reports = max(found, key=found.get), runs * len(found)
        most, total = found[worst], sum(found.values())
        name = f"`{code}`" if code in KINDS else code
        print(
            f"| {name} | {len(found)} | {total / reports:.1%} | {most / runs:.1%} | {worst if most else ''} |"
        )
        if is_shown_to_exceed(most, runs, cells) or is_shown_to_exceed(total, reports, cells):
            too_often.append(code)
    print(f"\nShown to exceed {MOST_FALSE_ALARMS:.0%}: {', '.join(too_often) or 'none'}")
    return len(too_often)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=RUNS)
    parser.add_argument("--processes", type=int)
    asked = parser.parse_args()
    with ProcessPoolExecutor(asked.processes) as pool:
        return 1 if print_false_alarms(pool, asked.runs) else 0


if __name__ == "__main__":
    sys.exit(main())
