"""Print messages and progress on stderr, and results on stdout."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


def say(message: str, style: str | None = None) -> None:
    """Print a message on stderr. It may hold users' text, so markup and control characters have no effect."""
    if style and sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(stderr=True, soft_wrap=True).print(Text(_printable(message), style=style))
    else:
        print(_printable(message), file=sys.stderr, flush=True)


def say_all(remarks: Iterable[str]) -> None:
    for remark in remarks:
        say(remark, "yellow")


def show(result: str) -> None:
    """Print a result on stdout, where a pipe can read it."""
    print(_printable(result), flush=True)


@contextmanager
def step(doing: str) -> Iterator[None]:
    """Show what is being done while the block runs: as a spinner on a terminal, and as one line in a log."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(_printable(doing))):
            yield
    else:
        say(f"{doing}...")
        yield


def _printable(text: str) -> str:
    return "".join(
        char if char.isprintable() or char in "\n\xa0\u202f" else repr(char)[1:-1] for char in text
    )
