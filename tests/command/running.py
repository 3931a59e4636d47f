"""Run the command in the tests' own process."""

from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO

import pytest

from reportgen.cli import main

# Recall at 0.7 is 0.8, with an interval from 0.739 to 0.850.
PREDICTIONS = "y,s,region\n" + "".join(
    f"{line},{region}\n" * times
    for times, line in [(80, "1,0.9"), (150, "0,0.9"), (20, "1,0.1"), (750, "0,0.1")]
    for region in ("NO", "SE")
)


@dataclass(frozen=True)
class Outcome:
    code: int
    said: str
    stdout: str


def reportgen(*arguments):
    with (
        redirect_stderr(StringIO()) as err,
        redirect_stdout(StringIO()) as out,
        pytest.raises(SystemExit) as end,
    ):
        main([str(argument) for argument in arguments])
    return Outcome(end.value.code, err.getvalue(), out.getvalue())


def contents(folder):
    """Return the folder's files by name, without the hidden ones."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}
