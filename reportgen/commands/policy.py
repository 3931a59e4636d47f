"""`reportgen policy`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from reportgen.commands.flags import TrackingUri
from reportgen.commands.terminal import say, say_all, show, step

if TYPE_CHECKING:
    from reportgen.workflows.policy import ModelPolicy, Revision


def policy(
    name: Annotated[str, Argument(metavar="MODEL_NAME", help="A model in the MLflow registry.")],
    config: Annotated[
        Path | None, Option("-c", "--config", metavar="FILE", help="Make these settings the model's policy.")
    ] = None,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Why. Needed with -c, and kept with it.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print it as one object, or null if there is none.")
    ] = False,
    tracking_uri: TrackingUri = None,
) -> None:
    """Show or set the settings that are kept with a model.

    They say how each version is judged and who must sign. Reports on its versions start from them, and
    promote always checks them. Every earlier policy is kept.
    """
    from reportgen.workflows.policy import show_or_set

    with step("Setting the policy" if config else "Reading the policy"):
        change = show_or_set(name, config, reason, tracking_uri)
    if as_json:
        print(change.policy.model_dump_json(indent=2) if change.policy else "null")
    elif change.policy is None:
        say(f"{name} has no policy. Set one with: reportgen policy {name} -c FILE --reason TEXT")
    elif config is None:
        show("\n".join(_lines(change.policy)))
    if config:
        say(f"The policy of {name} is {'set' if change.is_new else 'unchanged'}.", "green")
    say_all(change.remarks)


def _lines(found: "ModelPolicy") -> Iterator[str]:
    """Valid YAML, so that it can be saved, edited and set again."""
    from reportgen.rendering.sections.audit import as_yaml

    yield f"# The policy of {found.model}"
    yield f"# {_origin(found)}"
    yield from (f"# Before that: {_origin(each)}" for each in reversed(found.earlier))
    if stored := [*found.templates, *(["the logo"] if found.has_logo else [])]:
        yield f"# Stored with it: {', '.join(stored)}. To keep them in a new policy, name their files again."
    yield as_yaml(found.settings).rstrip()


def _origin(revision: "Revision") -> str:
    return f"set on {revision.at:%Y-%m-%d %H:%M} UTC by {revision.by}: {revision.reason}"
