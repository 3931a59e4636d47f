"""The time and memory of a command or a call, and a row of the table that shows them."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MPLBACKEND": "Agg"}
REPEATS = 5


class Cost(NamedTuple):
    seconds: float
    gigabytes: float = 0.0

    def __str__(self):
        return f"{self.seconds:.1f} s" + (f", {self.gigabytes:.2f} GB" if self.gigabytes else "")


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


def typical(measure, repeats=REPEATS):
    costs = [measure() for _ in range(repeats)]
    return Cost(median(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def timed(function):
    start = time.perf_counter()
    function()
    return Cost(time.perf_counter() - start)


def command(folder, *arguments, repeats=REPEATS):
    return typical(lambda: run([sys.executable, "-m", "reportgen", *map(str, arguments)], folder), repeats)


def show_slower(work, ours, other, theirs):
    print(
        f"| {work} | {ours} | {other}: {theirs} | {ours.seconds / theirs.seconds:.1f}× the time |", flush=True
    )


def show_faster(work, ours, other, theirs, more=""):
    ratio = theirs.seconds / ours.seconds
    print(f"| {work} | {ours} | {other}: {theirs}{more} | {ratio:.1f}× faster |", flush=True)
