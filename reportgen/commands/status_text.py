"""What `status` prints: a table of versions or of models, and its progress."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from reportgen.commands.terminal import say
from reportgen.language import Language
from reportgen.rendering.inventory import attention_details, headline
from reportgen.rendering.words.standing_text import STAGE_WORDS, obstacles, terms
from reportgen.rendering.words.user_text import short_name
from reportgen.report.standing import ModelStanding, Standing, most_urgent_first

_VERSION_HEADINGS = ("Version", "Aliases", "Report", "Verdict", "Sign-off", "Review by", "Recheck", "Status")
_MODEL_HEADINGS = ("Model", "Owner", "Risk tier", "Live", "Status", "Review by", "Recheck", "Newest")
_Entry = tuple[Sequence[object], Iterable[str]]


def version_lines(versions: Sequence[Standing]) -> Iterator[str]:
    english = Language()

    def entry(each: Standing) -> _Entry:
        cells = (each.version, ", ".join(each.aliases), each.id, each.verdict, each.signoff, each.review_by)
        signed = [f"Signed report: {one.signed_copy}" for one in each.reports[:1] if one.signed_copy]
        below = [*signed, *obstacles(each, english), *terms(each, english)]
        return (*cells, each.recheck, STAGE_WORDS[each.stage]), below

    return _table(_VERSION_HEADINGS, list(map(entry, versions)))


def model_lines(models: Sequence[ModelStanding]) -> Iterator[str]:
    english = Language()

    def entry(model: ModelStanding) -> _Entry:
        live, newest = model.live, model.candidate
        stage = model.attention or (live and live.stage)
        cells = (
            *(short_name(each or "", 40) for each in (model.name, model.owner, model.risk_tier)),
            *(live and live.version, STAGE_WORDS[stage] if stage else "Not live"),
            *(live and live.review_by, live and live.recheck),
            newest and f"{newest.version}: {STAGE_WORDS[newest.stage]}",
        )
        return cells, attention_details(model, english) if model.attention else ()

    yield f"{headline(models, english)}."
    if models:
        yield from _table(_MODEL_HEADINGS, list(map(entry, most_urgent_first(models))))


def _table(headings: Sequence[str], entries: Sequence[_Entry]) -> Iterator[str]:
    """Yield the table's lines. Sentences can be long, so they go below their row."""
    rows = [headings, *([str(cell or "-") for cell in cells] for cells, _below in entries)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield head
    for (_cells, below), line in zip(entries, lines, strict=True):
        yield line
        yield from (f"  {text}" for text in below)


@contextmanager
def models_read() -> Iterator[Callable[[int, int], None]]:
    """Yield a function that shows progress: as a bar on a terminal, and as up to ten lines in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Reading every model", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return

    def log(done: int, total: int) -> None:
        if 10 * done // total > 10 * (done - 1) // total:
            say(f"Read {done:,} of {total:,} models")

    say("Reading every model...")
    yield log
