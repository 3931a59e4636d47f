"""Which jobs the worker is given, and when."""

from datetime import UTC, datetime
from functools import partial

from reportgen.server.worker import Worker, fault_of
from reportgen.workflows.review.catch_up import backlog
from reportgen.workflows.review.follow_up import follow_up
from reportgen.workflows.review.new_version import report_on
from reportgen.workflows.review.service import Service

_CATCH_UP_SECONDS = 600


class Background:
    def __init__(self, service: Service, worker: Worker, *, is_watching: bool) -> None:
        self._service, self._worker = service, worker
        self._started = datetime.now(UTC) if is_watching else None
        # The worker retries what fails, so catching up hands it each thing only once.
        self._seen: set[tuple[str, str]] = set()
        self._followed: dict[tuple[str, str], str] = {}
        self._faults: list[str] = []

    def start(self) -> None:
        self._catch_up()
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()

    def registered(self, model: str, version: str) -> None:
        if not any(model == name for name, _number in list(self._seen)):
            self._catch_up()  # It may be a new model, which has yet to be tagged as watched.
        self._add_report(model, version)

    def answered(self, model: str, version: str, after: float = 0) -> None:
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
        # Spread out, so that a long history holds up no new version.
        untold = [each for each, news in found.untold.items() if self._followed.get(each) != news]
        for position, each in enumerate(untold):
            self.answered(*each, after=position)
        log += [fault for fault in found.faults if fault not in self._faults]
        self._followed, self._faults = found.untold, found.faults
