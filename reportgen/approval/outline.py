"""The few facts about a report that approval needs. They are stored apart, as a report can be very large."""

from datetime import date, datetime
from typing import Self

from pydantic import JsonValue

from reportgen.evaluation.recheck.signed import cases_of
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.model import ModelVersion, Report, ReportKind, TaskName
from reportgen.report.recheck import Cases
from reportgen.settings.inputs import Scale
from reportgen.settings.stored import StoredSettings


class Outline(Part):
    id: str
    kind: ReportKind
    verdict: Verdict
    created: datetime
    task: TaskName | None
    scale: Scale | None
    classes: tuple[str, ...]
    """Of a binary model."""
    settings: StoredSettings
    as_given: dict[str, JsonValue] | None
    waived_gates: tuple[str, ...]
    is_comparing: bool
    champion: ModelVersion | None
    champion_run: str | None
    champion_alias: str | None
    """Only if it is an alias of the model that the report is about."""
    period: tuple[date, date] | None
    cases: Cases
    rechecks: str | None
    """Of a recheck: the id of the signed report."""
    headline: dict[str, float]
    """The figures that MLflow's tables show."""

    @classmethod
    def of(cls, report: Report) -> Self:
        from reportgen.rendering.tasks import task_view

        origins, figures = report.data.origins, report.candidate.figures(report.operating)
        champion = origins.get("champion")
        headline = {key: figures[key].value for key in task_view(report).run_metrics if key in figures}
        return cls(
            **{name: getattr(report, name) for name in ("id", "kind", "verdict", "created", "settings")},
            task=report.data.task,
            scale=report.data.scale,
            classes=report.data.classes if report.data.task == "binary" else (),
            as_given=report.as_given,
            waived_gates=tuple(gate.name for gate in report.waived_gates),
            is_comparing=report.comparison is not None,
            champion=champion.version if champion else None,
            champion_run=champion.run.id if champion and champion.run else None,
            champion_alias=_own_champion_alias(report),
            period=report.data.period,
            cases=cases_of(report),
            rechecks=report.recheck.signed.id if report.recheck else None,
            headline={key: value for key, value in headline.items() if value is not None},
        )


def _own_champion_alias(report: Report) -> str | None:
    versions = {role: origin.version for role, origin in report.data.origins.items() if origin.version}
    subject, champion = versions.get("model") or versions.get("test"), versions.get("champion")
    if subject and champion and subject.name != champion.name:
        return None
    return report.champion_alias or (champion.alias if champion else None)
