"""Measure the time and memory of a command or a call, and print them as a row of a table."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

QUIET = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MPLBACKEND": "Agg"}
REPEATS = 7
# A virtual machine hands freed memory back within seconds, and getting it again is slow. Without a pause, a
# small job would run on the memory of the large one before it.
_PAUSE = 3


class Cost(NamedTuple):
    seconds: float
    gigabytes: float = 0.0

    def __str__(self):
        return f"{self.seconds:.1f} s" + (f", {self.gigabytes:.2f} GB" if self.gigabytes else "")


def run(command, folder):
    """Run a command. Return its wall time, and the peak memory of the process and its children together."""
    time.sleep(_PAUSE)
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


class Job(NamedTuple):
    measure: Callable[[], Cost]
    repeats: int = REPEATS


def in_turn(*jobs):
    """Return each job's median time and peak memory. The runs alternate, because a machine's speed drifts."""
    turns = sorted(((n + 0.5) / job.repeats, at) for at, job in enumerate(jobs) for n in range(job.repeats))
    costs = [[] for _ in jobs]
    for _, at in turns:
        costs[at].append(jobs[at].measure())
    return [Cost(median(one.seconds for one in runs), max(one.gigabytes for one in runs)) for runs in costs]


def timed(function):
    start = time.perf_counter()
    function()
    return Cost(time.perf_counter() - start)


def command(folder, *arguments, repeats=REPEATS):
    def measure():
        # The folder is removed first, so that no job is timed on replacing another's report.
        shutil.rmtree(folder / "report", ignore_errors=True)
        return run([sys.executable, "-m", "reportgen", *map(str, arguments)], folder)

    return Job(measure, repeats)


def show_slower(work, ours, other, theirs):
    print(
        f"| {work} | {ours} | {other}: {theirs} | {ours.seconds / theirs.seconds:.1f}× the time |", flush=True
    )


def show_beside(other, plain, jobs):
    """Time the `jobs` in turn with a plain job named `other`, and print a row that compares each with it."""
    theirs, *costs = in_turn(plain, *jobs.values())
    for work, cost in zip(jobs, costs, strict=True):
        show_slower(work, cost, other, theirs)


def show_faster(work, ours, other, theirs, more=""):
    ratio = theirs.seconds / ours.seconds
    print(f"| {work} | {ours} | {other}: {theirs}{more} | {ratio:.1f}× faster |", flush=True)
