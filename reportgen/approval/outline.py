"""The few facts about a report that approval needs. They are stored apart, as a report can be very large."""

from datetime import date, datetime
from typing import Self

from pydantic import JsonValue

from reportgen.evaluation.recheck.signed import cases_of
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.model import ModelVersion, Report, ReportKind, TaskName
from reportgen.report.recheck import Cases
from reportgen.settings.data_sections import Scale
from reportgen.settings.keys import StoredSettings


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
    is_comparing: bool
    champion: ModelVersion | None
    champion_run: str | None
    champion_alias: str | None
    """Only if it is an alias of the model that the report is about."""
    compares_own: bool = False
    """Its champion is a version of the model that it is about, whatever that is called now."""
    period: tuple[date, date] | None
    cases: Cases
    rechecks: str | None
    """Of a recheck: the id of the signed report."""
    headline: dict[str, float]
    """The figures that MLflow's tables show."""

    @classmethod
    def of(cls, report: Report) -> Self:
        from reportgen.rendering.tasks import task_words

        origins, figures = report.data.origins, report.candidate.figures(report.operating)
        champion, names = origins.get("champion"), _model_names(report)
        alias = report.champion_alias or (champion.version.alias if champion and champion.version else None)
        headline = {key: figures[key].value for key in task_words(report).run_metrics if key in figures}
        return cls(
            **{name: getattr(report, name) for name in ("id", "kind", "verdict", "created", "settings")},
            task=report.data.task,
            scale=report.data.scale,
            classes=report.data.classes if report.data.task == "binary" else (),
            as_given=report.as_given,
            is_comparing=report.comparison is not None,
            champion=champion.version if champion else None,
            champion_run=champion.run.id if champion and champion.run else None,
            champion_alias=alias if len(set(names)) < 2 else None,
            compares_own=len(names) == 2 and len(set(names)) == 1,
            period=report.data.period,
            cases=cases_of(report),
            rechecks=report.recheck.signed.id if report.recheck else None,
            headline={key: value for key, value in headline.items() if value is not None},
        )


def _model_names(report: Report) -> list[str]:
    """Of the version that it is about and of its champion, where these are registered."""
    versions = {role: origin.version for role, origin in report.data.origins.items() if origin.version}
    both = (versions.get("model") or versions.get("test"), versions.get("champion"))
    return [each.name for each in both if each]
