"""Which jobs the worker is given, and when."""

from datetime import UTC, datetime
from functools import partial

from reportgen.server.worker import Worker
from reportgen.workflows.review.catch_up import maybe_untold, new_versions
from reportgen.workflows.review.follow_up import report_on, tell_outcome
from reportgen.workflows.review.service import Service

_CATCH_UP_SECONDS = 600


class Background:
    def __init__(self, service: Service, worker: Worker, *, is_watching: bool) -> None:
        self._service, self._worker, self._is_watching = service, worker, is_watching
        self._started = datetime.now(UTC)
        self._seen: set[tuple[str, str]] = set()

    def start(self) -> None:
        if self._is_watching:
            self._catch_up()
        self._worker.add("Looking for unsent outcomes", self._find_untold)
        self._worker.start()

    def stop(self) -> None:
        self._worker.stop()

    def registered(self, model: str, version: str) -> None:
        if not any(model == name for name, _number in list(self._seen)):
            self._catch_up()  # It may be a new model, which has yet to be tagged as watched.
        self._report_on(model, version)

    def answered(self, model: str, version: str, after: float = 0) -> None:
        work = partial(tell_outcome, self._service, model, version)
        self._worker.add(f"Outcome of {model} {version}", work, after)

    def _report_on(self, model: str, version: str) -> None:
        self._seen.add((model, version))
        self._worker.add(f"{model} {version}", partial(report_on, self._service, model, version))

    def _catch_up(self) -> None:
        self._worker.add("Looking for new versions", self._find_new, every=_CATCH_UP_SECONDS)

    def _find_new(self) -> list[str]:
        for each in new_versions(self._service, self._started):
            if each not in self._seen:
                self._report_on(*each)
        return []

    def _find_untold(self) -> list[str]:
        # Spread out, so that a long history holds up no new version.
        for position, (model, version) in enumerate(maybe_untold(self._service)):
            self.answered(model, version, after=position)
        return []
