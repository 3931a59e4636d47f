"""Time reportgen beside its peers, and each feature beside the plain report, for docs/performance.md."""

import argparse
import os
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

from sklearn import metrics

import reportgen
from benchmarks import workload
from benchmarks.approval import registry
from benchmarks.features import features, outputs
from benchmarks.shapes import shapes
from benchmarks.timing import Bench, call, run, show_heading, show_row

PEERS = Path(__file__).resolve().parent / "peers"
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MPLBACKEND": "Agg"}
TEN_MILLION = 10_000_000
MLFLOW_FLOORS = {10_000: 3, 1_000_000: 6, TEN_MILLION: 30}
SCIKIT_LEARN_FLOOR = 5


def peers(bench, evidently):
    """Print how many times faster reportgen is than each peer, and whether that meets its floor."""

    def peer(python, script, path):
        return partial(run, [python, PEERS / script, path, *map(str, workload.THRESHOLDS)], bench.folder)

    def show(work, floor, job, others):
        ours, *theirs = bench.in_turn(job, *others.values(), rounds=5, enough=12)
        against = "; ".join(f"{name}: {cost}" for name, cost in zip(others, theirs, strict=True))
        ratio = theirs[0].seconds / ours.seconds
        show_row(
            work, ours, against, f"{ratio:.1f}× faster", f"{floor}×{', MISSED' if ratio < floor else ''}"
        )

    show_heading("Work", "reportgen", "Against", "Ratio", "Floor")
    for rows, floor in MLFLOW_FLOORS.items():
        path = workload.write(bench.folder / "peers.parquet", bench.size(rows))
        others = {"MLflow": peer(sys.executable, "with_mlflow.py", path)}
        # Evidently has no floor, and takes minutes on the largest table.
        if evidently and rows < TEN_MILLION:
            others["Evidently"] = peer(evidently, "with_evidently.py", path)
        show(f"`run`, {rows:,} rows", floor, bench.plain_report(rows), others)
    table = workload.frame(bench.size(TEN_MILLION))
    oracles = (metrics.average_precision_score, metrics.roc_auc_score, metrics.precision_recall_curve)
    show(
        "`evaluate()`, 10,000,000 rows",
        SCIKIT_LEARN_FLOOR,
        call(reportgen.evaluate, table, label="label", score="score", thresholds=workload.THRESHOLDS),
        {"scikit-learn": call(lambda: [oracle(table["label"], table["score"]) for oracle in oracles])},
    )


def main():
    parts = {part.__name__: part for part in (peers, features, outputs, shapes, registry)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evidently", type=os.path.abspath, help="A Python that has Evidently installed.")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--trial", action="store_true", help="Run each job once on a tiny input.")
    asked, failed = parser.parse_args(), []
    parts["peers"] = partial(peers, evidently=asked.evidently)
    os.environ |= QUIET
    for name in asked.only:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as folder:
            try:
                parts[name](Bench(Path(folder), asked.trial))
            except Exception:  # noqa: BLE001 - the other parts' figures are still wanted
                traceback.print_exc()
                failed.append(name)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
