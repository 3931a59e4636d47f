"""What a signer should know, whatever the task."""

from collections.abc import Iterator, Sequence

from reportgen.evaluation.miscalibrated_groups import miscalibrated_groups
from reportgen.evaluation.task import FEW_CASES
from reportgen.findings import about_model
from reportgen.report.figures import Contrast
from reportgen.report.model import Finding, Report
from reportgen.stats.catalogue import split_key


def shared_findings(report: Report, headline_metrics: Sequence[str]) -> Iterator[Finding]:
    yield from _losses_to_champion(report, headline_metrics)
    yield from miscalibrated_groups(report)
    for gate in report.gates:
        if split_key(gate.metric)[0].is_total:
            yield about_model.GATE_ON_TOTAL(gate=gate.name)
    if report.data.clusters is not None and report.data.clusters < FEW_CASES:
        yield about_model.FEW_CLUSTERS(clusters=report.data.clusters)


def _losses_to_champion(report: Report, headline_metrics: Sequence[str]) -> Iterator[Finding]:
    """On what is gated, and on the task's main metrics. A search of all would find one by luck."""
    if (comparison := report.comparison) is None:
        return
    gated = [(gate.metric, gate.threshold) for gate in report.gates if gate.class_name is None]
    lost: dict[str, Finding] = {}
    for key, threshold in dict.fromkeys([*gated, *((key, report.operating) for key in headline_metrics)]):
        sides = (report.candidate, comparison.champion, comparison.difference)
        contrast = Contrast.paired(key, *(each.figures(threshold) for each in sides))
        if contrast.reading == "worse" and contrast.ours is not None and contrast.theirs is not None:
            lost.setdefault(
                key,
                about_model.WORSE_THAN_CHAMPION(metric=key, value=contrast.ours, champion=contrast.theirs),
            )
    yield from lost.values()
