"""The excerpt: the part of a Report that documents are made from, and that a PDF embeds."""

from collections.abc import Iterator
from typing import TypeVar

from reportgen.disclosure.case_marks import without_marks
from reportgen.disclosure.model_account import shown_account, without_omitted
from reportgen.disclosure.redaction import shown_parameters, without_folders
from reportgen.disclosure.small_groups import without_small_groups
from reportgen.report.model import Excerpt, Origin, Report
from reportgen.report.model_run import account_of
from reportgen.report.run_ranking import Entrant, Ranking
from reportgen.report.signoff import Required
from reportgen.settings.model import EmailSettings, Settings
from reportgen.settings.paths import paths_in, with_paths
from reportgen.settings.report_sections import ApprovalSettings

_AnyEntrant = TypeVar("_AnyEntrant", bound=Entrant)


def excerpt_of(report: Report) -> Report:
    """Return the Report without its folders, mail addresses, possible secrets and very small groups."""
    if report.excerpt:
        return report
    whole, report = account_of(report), _without_omitted(report)
    names = without_folders(list(_places(report)))
    asked = report.settings.report.params
    logged = {name: value for entries in _logged(report) for name, value in entries.items()}
    origins = {role: _origin(origin, names, asked) for role, origin in report.data.origins.items()}
    update = {
        "excerpt": Excerpt(
            parameters_withheld=len(logged) - len(shown_parameters(logged, asked)),
            omits_account=account_of(report) != whole,
        ),
        "settings": _settings(report.settings, names),
        "as_given": None,
        "data": report.data.model_copy(update={"origins": origins}),
        "datasets": tuple(
            each.model_copy(update={"origin": each.origin and _origin(each.origin, names, asked)})
            for each in report.datasets
        ),
        "account": report.account and shown_account(report.account, asked),
        "ranking": report.ranking and _ranking(report.ranking, names, asked),
    }
    return without_marks(without_small_groups(report.model_copy(update=update)))


def _without_omitted(report: Report) -> Report:
    """Take away what `report.omit` names of the model's account, and the runs' copies of its parameters."""
    omit = report.settings.report.omit

    def kept(origin: Origin, role: str = "") -> Origin:
        is_omitted = "model" in omit or ("model_changes" in omit and role == "champion")
        if not (origin.run and is_omitted):
            return origin
        return origin.model_copy(update={"run": origin.run.model_copy(update={"parameters": {}})})

    origins = {role: kept(origin, role) for role, origin in report.data.origins.items()}
    update = {
        "account": report.account and without_omitted(report.account, omit),
        "data": report.data.model_copy(update={"origins": origins}),
        "datasets": tuple(
            each.model_copy(update={"origin": each.origin and kept(each.origin)}) for each in report.datasets
        ),
    }
    return report.model_copy(update=update)


def _entrants(report: Report) -> tuple[Entrant, ...]:
    return (*report.ranking.runs, *report.ranking.apart) if report.ranking else ()


def _places(report: Report) -> Iterator[str]:
    """Yield every path and URI that the Report holds."""
    yield from paths_in(report.settings).values()
    yield from paths_in(report.ranking.settings).values() if report.ranking else ()
    yield from (origin.location for origin in report.data.origins.values())
    yield from (each.origin.location for each in report.datasets if each.origin)
    yield from (each.source for each in _entrants(report) if each.source)


def _logged(report: Report) -> Iterator[dict[str, str]]:
    """Yield the logged parameters that a document would list: the model's, and those of each ranked run."""
    yield account_of(report).build.parameters
    yield from (each.parameters for each in _entrants(report))


def _settings(settings: Settings, names: dict[str, str]) -> Settings:
    """Remove addresses and folders. The roles stay, so that a PDF alone can tell whether all have signed."""
    required = Required.by(settings)
    update = {
        "email": EmailSettings(),
        "approval": ApprovalSettings(distinct_signers=required.distinct),
        "report": settings.report.model_copy(update={"signers": required.roles}),
    }
    return with_paths(settings.model_copy(update=update), names.__getitem__)


def _origin(origin: Origin, names: dict[str, str], asked: tuple[str, ...]) -> Origin:
    if run := origin.run:
        update = {
            "parameters": shown_parameters(run.parameters, asked),
            "tags": shown_parameters(run.tags, asked),
        }
        run = run.model_copy(update=update)
    return origin.model_copy(update={"location": names[origin.location], "run": run})


def _ranking(ranking: Ranking, names: dict[str, str], asked: tuple[str, ...]) -> Ranking:
    def shown(each: _AnyEntrant, **more: str) -> _AnyEntrant:
        source, parameters = each.source and names[each.source], shown_parameters(each.parameters, asked)
        return each.model_copy(update={"source": source, "parameters": parameters, **more})

    update = {
        "runs": tuple(map(shown, ranking.runs)),
        # The detail is an error message, which may quote a row, a path or a server.
        "apart": tuple(shown(each, detail="") for each in ranking.apart),
        "settings": _settings(ranking.settings, names),
    }
    return ranking.model_copy(update=update)
