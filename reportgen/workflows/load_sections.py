"""Complete the team's own sections with the figures that they take from the model's run."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.errors import quoted
from reportgen.report.model import Origin
from reportgen.report.own_sections import Block, DraftSection, FiguresInRun, OwnFigure, OwnSection
from reportgen.sources.own_sections.drafts import figure_named, in_reading_order, no_figures, place_of
from reportgen.sources.own_sections.limits import PICTURES, Tally, check_amount
from reportgen.sources.pictures import check_file_size, is_picture, read_picture_file
from reportgen.tracking.artifacts import Artifacts
from reportgen.tracking.connection import connect
from reportgen.tracking.match_artifacts import matching


def finished_sections(
    drafts: Sequence[DraftSection], origins: Iterable[Origin | None], tracking_uri: str | None
) -> tuple[OwnSection, ...]:
    """Return the sections, each pattern replaced by the pictures of the first origin's run that has any."""
    run_ids = list(dict.fromkeys(origin.run.id for origin in origins if origin and origin.run))
    tally = Tally()

    def blocks_of(draft: DraftSection) -> Iterator[Block]:
        place = place_of(draft.title)
        for each in draft.blocks:
            for block in (
                _logged(each.pattern, run_ids, tracking_uri, place)
                if isinstance(each, FiguresInRun)
                else [each]
            ):
                tally.add([block], place)
                yield block

    return tuple(OwnSection(title=draft.title, blocks=tuple(blocks_of(draft))) for draft in drafts)


def _logged(
    pattern: str, run_ids: Sequence[str], tracking_uri: str | None, place: str
) -> Iterator[OwnFigure]:
    for run_id in run_ids:
        with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
            artifacts = Artifacts(client, client.get_run(run_id).info.artifact_uri)
            paths = in_reading_order(filter(is_picture, matching(artifacts, pattern)))
            check_amount(len(paths), PICTURES, place)
            for path in paths:
                check_file_size(artifacts.size(path), named := f"{place}: {quoted(path)}")
                yield figure_named(path, read_picture_file(artifacts.download(path, Path(scratch)), named))
        if paths:
            return
    in_run = f"or among the artifacts of run {run_ids[0]}" if run_ids else "and the report is about no run"
    raise no_figures(pattern, place, f"beside the settings, {in_run}")
