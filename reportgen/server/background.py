"""The jobs that the server runs in the background, and the one thread that runs and retries them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from threading import Condition, Thread
from time import monotonic

from reportgen.errors import ReportgenError
from reportgen.mail.sending import RefusedForGoodError
from reportgen.workflows.serve.backlog import backlog
from reportgen.workflows.serve.follow_up import follow_up
from reportgen.workflows.serve.new_version import StillRunningError, report_on
from reportgen.workflows.serve.service import Service

Log = Callable[[str], None]
Work = Callable[[list[str]], None]
"""A job. It appends its log lines to the given list, so that they are shown even if it fails later."""
_LONGEST_PAUSE_SECONDS = 600
_RETRY_SECONDS = 24 * 3600
_CATCH_UP_SECONDS = 600


@dataclass(frozen=True)
class _Job:
    work: Work
    added: float
    due: float
    every: float | None
    fault: str | None = None


class Worker:
    """Runs all jobs in one thread, so that no two of them can send the same mail.

    A failed job is retried for a day, at growing intervals, because predictions come late and outages end.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._jobs: dict[str, _Job] = {}
        self._changed = Condition()
        self._is_stopping = False
        self._thread = Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Stop once the running job is done, so that no mail is left without its receipt."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify()
        self._thread.join()

    def add(self, name: str, work: Work, after: float = 0, every: float | None = None) -> None:
        """Run the job `after` some seconds, and then `every` so many seconds if that is given.

        If a job of the same name is already waiting, only the one that is due first is kept.
        """
        due = monotonic() + after
        self._put(name, _Job(work, due, due, every))

    def _put(self, name: str, job: _Job) -> None:
        with self._changed:
            self._jobs[name] = min(job, self._jobs.get(name, job), key=lambda each: each.due)
            self._changed.notify()

    def _run(self) -> None:
        while taken := self._next():
            name, job = taken
            lines, failure = list[str](), None
            try:
                job.work(lines)
            except Exception as error:  # noqa: BLE001 - one version's fault must not end the thread
                failure = error
            for line in lines:
                self._log(f"{name}: {line}")
            if failure:
                self._retry(name, job, failure)
            elif job.every:
                self.add(name, job.work, job.every, job.every)

    def _next(self) -> tuple[str, _Job] | None:
        """Wait until a job is due and return it with its name. Return None when the worker is stopping."""
        with self._changed:
            while not self._is_stopping:
                name = min(self._jobs, key=lambda each: self._jobs[each].due, default=None)
                if name is not None and self._jobs[name].due <= monotonic():
                    return name, self._jobs.pop(name)
                self._changed.wait(None if name is None else self._jobs[name].due - monotonic())
        return None

    def _retry(self, name: str, job: _Job, failure: Exception) -> None:
        fault, waited = fault_of(failure), monotonic() - job.added
        is_endless = job.every or isinstance(failure, StillRunningError)
        if isinstance(failure, RefusedForGoodError) or (waited > _RETRY_SECONDS and not is_endless):
            self._log(f"{name}: {fault}\nIt is left until the next start.")
            return
        if fault != job.fault:
            self._log(f"{name}: {fault}\nIt will be tried again.")
        self._put(
            name, replace(job, due=monotonic() + min(1 + waited / 4, _LONGEST_PAUSE_SECONDS), fault=fault)
        )


def fault_of(error: Exception) -> str:
    """Describe an error for the log. A library's own text is left out, as it may hold a secret."""
    return str(error) if isinstance(error, ReportgenError) else f"An unexpected {type(error).__name__}."


class Background:
    """Decides which jobs the worker gets: reports on new versions, follow-ups to answers, and catching up."""

    def __init__(self, service: Service, worker: Worker, *, is_watching: bool) -> None:
        self._service, self._worker = service, worker
        self._started = datetime.now(UTC) if is_watching else None
        # These remember what was queued already. The worker retries a failed job by itself, so catching up
        # must not queue it again.
        self._seen: set[tuple[str, str]] = set()
        self._followed: dict[tuple[str, str], str] = {}
        self._faults: list[str] = []

    def start(self) -> None:
        self._catch_up()
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()

    def registered(self, model: str, version: str) -> None:
        """Queue the report on a version that has just been registered."""
        if not any(model == name for name, _number in list(self._seen)):
            # The model may be new too. Catching up tags it as watched.
            self._catch_up()
        self._add_report(model, version)

    def answered(self, model: str, version: str, after: float = 0) -> None:
        """Queue what follows from a decision on this version: its tags, its signed copy and its mail."""
        self._worker.add(
            f"Outcome of {model} {version}", partial(follow_up, self._service, model, version), after
        )

    def _add_report(self, model: str, version: str) -> None:
        self._seen.add((model, version))
        self._worker.add(f"{model} {version}", partial(self._report_on, model, version))

    def _report_on(self, model: str, version: str, log: list[str]) -> None:
        try:
            report_on(self._service, model, version, log)
        except Exception as error:
            self._service.problems[model, version] = fault_of(error)
            raise
        self._service.problems.pop((model, version), None)

    def _catch_up(self) -> None:
        self._worker.add("Catching up", self._find_backlog, every=_CATCH_UP_SECONDS)

    def _find_backlog(self, log: list[str]) -> None:
        found = backlog(self._service, self._started)
        for each in (each for each in found.new if each not in self._seen):
            self._add_report(*each)
        # The follow-ups are queued a second apart, so that a long history does not hold up a new version.
        untold = [each for each, news in found.untold.items() if self._followed.get(each) != news]
        for position, each in enumerate(untold):
            self.answered(*each, after=position)
        log += [fault for fault in found.faults if fault not in self._faults]
        self._followed, self._faults = found.untold, found.faults
