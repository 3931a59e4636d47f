"""reportgen and its peers side by side, as ratios from one run. Prints a Markdown table."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil
from sklearn import metrics

import reportgen
from benchmarks import workload

PEERS = Path(__file__).resolve().parent / "peers"
QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MPLBACKEND": "Agg"}
TEN_MILLION = 10_000_000
FASTER_THAN_MLFLOW = {10_000: 2, 1_000_000: 4, TEN_MILLION: 20}
REPEATS = 5


class Cost(NamedTuple):
    seconds: float
    gigabytes: float = 0.0

    def __str__(self):
        return f"{self.seconds:.2f} s" + (f", {self.gigabytes:.2f} GB" if self.gigabytes else "")


def run(command, folder):
    """Wall time, and the peak memory of the process and its children together."""
    start = time.perf_counter()
    process = psutil.Popen(
        command, cwd=folder, env=os.environ | QUIET, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    peaks, finished = [0], threading.Event()

    def watch():
        while not finished.wait(0.05):
            with suppress(psutil.Error):
                peaks.append(sum(each.memory_info().rss for each in [process, *process.children()]))

    threading.Thread(target=watch).start()
    _, log = process.communicate()
    seconds = time.perf_counter() - start
    finished.set()
    if process.returncode:
        sys.exit(f"{command} failed:\n{log.decode()}")
    return Cost(seconds, max(peaks) / 1e9)


def typical(measure):
    costs = [measure() for _ in range(REPEATS)]
    return Cost(median(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def timed(function):
    start = time.perf_counter()
    function()
    return Cost(time.perf_counter() - start)


def ours(path):
    thresholds = [f"--threshold={threshold}" for threshold in workload.THRESHOLDS]
    command = [sys.executable, "-m", "reportgen", "run", path, "--label=label", "--score=score", *thresholds]
    return typical(lambda: run(command, path.parent))


def peer(python, script, path):
    """Once on large tables, where it takes minutes; on the small one, as often as reportgen."""

    def once():
        return run([python, PEERS / script, path, *map(str, workload.THRESHOLDS)], path.parent)

    return typical(once) if path.stat().st_size < 1e6 else once()


def show(work, our_cost, other, result, target, is_met):
    print(
        f"| {work} | {our_cost} | {other} | {result} | {target} | {'met' if is_met else '**missed**'} |",
        flush=True,
    )


def commands(folder, evidently):
    for rows, target in FASTER_THAN_MLFLOW.items():
        path = workload.write(folder / f"{rows}.parquet", rows)
        our_cost, theirs = ours(path), peer(sys.executable, "with_mlflow.py", path)
        ratio, other = theirs.seconds / our_cost.seconds, f"MLflow {theirs}"
        if evidently:
            other += f"; Evidently {peer(evidently, 'with_evidently.py', path)}"
        is_met = ratio >= target and our_cost.gigabytes < 1
        show(
            f"Command, {rows:,} rows",
            our_cost,
            other,
            f"{ratio:.1f}x faster than MLflow",
            f"{target}x, under 1 GB",
            is_met,
        )
    regression(folder, our_cost)
    from_csv = ours(workload.write(folder / "rows.csv", TEN_MILLION))
    ratio = from_csv.seconds / our_cost.seconds
    show("The same from CSV", from_csv, "Parquet", f"{ratio:.1f}x the time", "at most 2x", ratio <= 2)
    largest = ours(workload.write(folder / "largest.parquet", 10 * TEN_MILLION))
    ratio = largest.seconds / our_cost.seconds
    is_met = ratio <= 12 and largest.gigabytes < 4
    show(
        "Command, 100,000,000 rows",
        largest,
        "10,000,000",
        f"{ratio:.1f}x the time",
        "at most 12x, under 4 GB",
        is_met,
    )


def regression(folder, binary):
    path = workload.write(folder / "amounts.parquet", TEN_MILLION, workload.amounts)
    flags = ["--label=label", "--predicted=predicted", "--set=tolerance=10%"]
    cost = typical(lambda: run([sys.executable, "-m", "reportgen", "run", path, *flags], folder))
    ratio = cost.seconds / binary.seconds
    is_met = ratio <= 1.5 and cost.gigabytes < 1
    show(
        "The same for a regression",
        cost,
        f"binary {binary}",
        f"{ratio:.1f}x the time",
        "at most 1.5x, under 1 GB",
        is_met,
    )


def in_memory():
    table = workload.frame(TEN_MILLION)
    roles = {"label": "label", "score": "score", "thresholds": workload.THRESHOLDS}
    oracles = (metrics.average_precision_score, metrics.roc_auc_score, metrics.precision_recall_curve)
    plain = typical(lambda: timed(lambda: reportgen.evaluate(table, **roles)))
    theirs = timed(lambda: [oracle(table["label"], table["score"]) for oracle in oracles])
    ratio = theirs.seconds / plain.seconds
    show(
        "`evaluate()`, 10,000,000 rows",
        plain,
        f"scikit-learn {theirs}",
        f"{ratio:.1f}x faster",
        "8x",
        ratio >= 8,
    )
    more = {"champion": {"score": "champion"}, "slices": ["region"]}
    full = typical(lambda: timed(lambda: reportgen.evaluate(table, **roles, **more)))
    ratio = full.seconds / plain.seconds
    show(
        "The same with a champion and 50 groups",
        full,
        "without",
        f"{ratio:.1f}x the time",
        "at most 5x",
        ratio <= 5,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--evidently", type=os.path.abspath, help="A Python that has Evidently installed.")
    evidently = parser.parse_args().evidently
    print("| Work | reportgen | Against | Result | Target | |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        commands(Path(folder), evidently)
    in_memory()


if __name__ == "__main__":
    main()
