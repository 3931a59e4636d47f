"""One thread for all that follows a request, so that no two jobs can send the same mail."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from threading import Condition, Thread
from time import monotonic

from reportgen.errors import ReportgenError
from reportgen.mail.post import RefusedForGoodError
from reportgen.workflows.review.new_version import StillRunningError

Log = Callable[[str], None]
Work = Callable[[list[str]], None]
"""It adds its lines for the log to the list, so that they are shown even if a later step fails."""
_LONGEST_PAUSE = 600
_PATIENCE = 24 * 3600


@dataclass(frozen=True)
class _Job:
    work: Work
    added: float
    due: float
    every: float | None
    fault: str | None = None


class Worker:
    """A failed job is tried again for a day, ever more slowly: predictions come late, and outages end."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._jobs: dict[str, _Job] = {}
        self._changed = Condition()
        self._is_stopping = False
        self._thread = Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """After the job in hand, so that no mail is left without its receipt."""
        with self._changed:
            self._is_stopping = True
            self._changed.notify()
        self._thread.join()

    def add(self, name: str, work: Work, after: float = 0, every: float | None = None) -> None:
        """Of two waiting jobs with one name, the earlier stays."""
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
        if isinstance(failure, RefusedForGoodError) or (waited > _PATIENCE and not is_endless):
            self._log(f"{name}: {fault}\nIt is left until the next start.")
            return
        if fault != job.fault:
            self._log(f"{name}: {fault}\nIt will be tried again.")
        self._put(name, replace(job, due=monotonic() + min(1 + waited / 4, _LONGEST_PAUSE), fault=fault))


def fault_of(error: Exception) -> str:
    """Another library's own text is left out: it may hold a password or a link."""
    return str(error) if isinstance(error, ReportgenError) else f"An unexpected {type(error).__name__}."
