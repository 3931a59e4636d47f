"""Measure the time and memory of commands and calls, and print them as Markdown tables."""

import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks import workload

_VERDICT_CODES = (0, 3, 4)
_ROWS_AT_ONCE = 6
# A virtual machine hands freed memory back within seconds, and getting it again is slow. Without a pause, a
# small job would run on the memory of a large one before it.
_PAUSE, _MANY_GIGABYTES = 3, 0.7


class Cost(NamedTuple):
    seconds: float
    gigabytes: float = 0.0

    def __str__(self):
        memory = f", {self.gigabytes:.2f} GB" if self.gigabytes else ""
        return f"{_rounded(self.seconds)} s{memory}"

    def beside(self, plain):
        return f"{self} ({_rounded(self.seconds / plain.seconds)}×)"


def _rounded(number):
    return f"{number:#.2g}" if number < 1 else f"{number:.1f}"


def run(command, folder):
    """Run a command. Return its wall time, and the peak memory of the process and its children together."""
    # The last report is removed first, so that no job is timed on replacing another's.
    shutil.rmtree(folder / "report", ignore_errors=True)
    start = time.perf_counter()
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    peaks, finished = [0], threading.Event()

    def watch():
        while not finished.wait(0.05):
            with suppress(psutil.Error):
                peaks.append(sum(each.memory_info().rss for each in [process, *process.children()]))

    threading.Thread(target=watch).start()
    _, log = process.communicate()
    cost = Cost(time.perf_counter() - start, max(peaks) / 1e9)
    finished.set()
    if process.returncode not in _VERDICT_CODES:
        raise RuntimeError(f"{command} failed:\n{log.decode()}")
    if cost.gigabytes > _MANY_GIGABYTES:
        time.sleep(_PAUSE)
    return cost


def timed(function, *arguments, **named):
    start = time.perf_counter()
    function(*arguments, **named)
    return Cost(time.perf_counter() - start)


def call(function, *arguments, **named):
    """Return a job, which is a function that does some work and returns its Cost."""
    return partial(timed, function, *arguments, **named)


def show_heading(title, *columns):
    print(f"\n| {title} | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|", flush=True)


def show_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


@dataclass(frozen=True)
class Bench:
    """Makes and times jobs in a folder. A trial runs each once on a tiny input, to see that it works."""

    folder: Path
    is_trial: bool

    def size(self, full, tiny=2_000):
        return tiny if self.is_trial else full

    def command(self, *arguments):
        return partial(run, [sys.executable, "-m", "reportgen", *map(str, arguments)], self.folder)

    def plain_report(self, rows, suffix="parquet"):
        """Return the job that the others are measured against."""
        path = workload.write(self.folder / f"plain-{rows}.{suffix}", self.size(rows))
        return self.command("run", path, *workload.ROLES, *workload.THRESHOLD_FLAGS)

    def in_turn(self, *jobs, rounds=3, enough=3):
        """Return each job's median time and peak memory. They take turns, since a machine's speed drifts.

        A job that has taken `enough` seconds is not repeated.
        """
        costs = [[] for _ in jobs]
        for _ in range(self.size(rounds, 1)):
            for job, runs in zip(jobs, costs, strict=True):
                if sum(one.seconds for one in runs) < enough:
                    runs.append(job())
        return [
            Cost(median(one.seconds for one in runs), max(one.gigabytes for one in runs)) for runs in costs
        ]

    def show_table(self, title, plain, rows):
        """Print a table with a column for each `plain` job, and a row for each list of jobs in `rows`.

        Each cell has a cost and its ratio to that of the column's plain job, which is timed anew beside every
        few rows.
        """
        show_heading(title, *plain)
        names, width = list(rows), len(plain)
        for first in range(0, len(names), _ROWS_AT_ONCE):
            some = names[first : first + _ROWS_AT_ONCE]
            costs = self.in_turn(*plain.values(), *(job for name in some for job in rows[name]))
            if not first:
                show_row("The plain job", *costs[:width])
            for number, name in enumerate(some, 1):
                show_row(name, *map(Cost.beside, costs[number * width :], costs[:width]))
