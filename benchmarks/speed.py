"""Time reportgen beside its peers in one run, and print the table of docs/performance.md."""

import argparse
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from sklearn import metrics

import reportgen
from benchmarks import workload
from benchmarks.approval import approving, inventory
from benchmarks.shapes import ROLES, SHAPES
from benchmarks.timing import (
    REPEATS,
    Job,
    command,
    in_turn,
    run,
    show_faster,
    show_slower,
    timed,
)

PEERS = Path(__file__).resolve().parent / "peers"
TEN_MILLION = 10_000_000


def ours(path):
    return command(path.parent, "run", path, *ROLES, *(f"--threshold={each}" for each in workload.THRESHOLDS))


def peer(python, script, path):
    """Return a peer's job. It runs once on a large table, which takes minutes, and often on a small one."""
    once = partial(run, [python, PEERS / script, path, *map(str, workload.THRESHOLDS)], path.parent)
    return Job(once, REPEATS if path.stat().st_size < 1e6 else 1)


def peers(folder, evidently):
    for rows in (10_000, 1_000_000, TEN_MILLION):
        path = workload.write(folder / f"{rows}.parquet", rows)
        also = [peer(evidently, "with_evidently.py", path)] if evidently else []
        cost, theirs, *others = in_turn(ours(path), peer(sys.executable, "with_mlflow.py", path), *also)
        more = "".join(f"; Evidently: {other}" for other in others)
        show_faster(f"`run`, {rows:,} rows", cost, "MLflow", theirs, more)


def large_tables(folder):
    path = workload.write(folder / "amounts.parquet", TEN_MILLION, workload.amounts)
    binary, amounts, text, largest = in_turn(
        ours(workload.write(folder / "rows.parquet", TEN_MILLION)),
        command(folder, "run", path, "--label=label", "--predicted=predicted", "--set=tolerance=10%"),
        ours(workload.write(folder / "rows.csv", TEN_MILLION)),
        ours(workload.write(folder / "largest.parquet", 10 * TEN_MILLION)),
    )
    show_slower("Regression, 10,000,000 rows", amounts, "binary", binary)
    show_slower("CSV, 10,000,000 rows", text, "Parquet", binary)
    show_slower("100,000,000 rows", largest, "10,000,000", binary)


def in_memory(_folder):
    table = workload.frame(TEN_MILLION)
    roles = {"label": "label", "score": "score", "thresholds": workload.THRESHOLDS}
    more = {"champion": {"score": "champion"}, "slices": ["region"]}
    oracles = (metrics.average_precision_score, metrics.roc_auc_score, metrics.precision_recall_curve)
    plain, theirs, full = in_turn(
        Job(partial(timed, lambda: reportgen.evaluate(table, **roles))),
        Job(partial(timed, lambda: [oracle(table["label"], table["score"]) for oracle in oracles]), 1),
        Job(partial(timed, lambda: reportgen.evaluate(table, **roles, **more))),
    )
    show_faster("`evaluate()`, 10,000,000 rows", plain, "scikit-learn", theirs)
    show_slower("With a champion and 50 groups", full, "without", plain)


def main():
    jobs = {job.__name__: job for job in (peers, large_tables, in_memory, *SHAPES, approving, inventory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evidently", type=os.path.abspath, help="A Python that has Evidently installed.")
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    asked = parser.parse_args()
    jobs["peers"] = partial(peers, evidently=asked.evidently)
    print("| Work | reportgen | Against | Ratio |\n|---|---|---|---|")
    for name in asked.only:
        with tempfile.TemporaryDirectory() as folder:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()
