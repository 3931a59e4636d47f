"""Keep the prompts that a run logged as parameters or tags out of a report on graded answers."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import TypeVar

from reportgen.report.model import Origin, Report, Run
from reportgen.report.model_account import Build, Trial
from reportgen.report.run_ranking import Apart, Ranked

_Logged = TypeVar("_Logged", Run, Build, Trial, Ranked, Apart)


def without_prompts(report: Report) -> Report:
    """Replace logged text by its hash, which still tells whether two runs had the same."""
    if not report.grades:
        return report
    asked, account, ranking = report.settings.report.params, report.account, report.ranking

    def hashed(part: _Logged) -> _Logged:
        fields = ["parameters", "tags"] if isinstance(part, Run) else ["parameters"]
        return part.model_copy(update={name: _hashed(getattr(part, name), asked) for name in fields})

    def of_origin(origin: Origin) -> Origin:
        return origin.model_copy(update={"run": origin.run and hashed(origin.run)})

    if account:
        tuning = account.tuning and account.tuning.model_copy(
            update={"best": tuple(map(hashed, account.tuning.best))}
        )
        builds = {"build": hashed(account.build), "champion": account.champion and hashed(account.champion)}
        account = account.model_copy(update={**builds, "tuning": tuning})
    if ranking:
        runs = {"runs": tuple(map(hashed, ranking.runs)), "apart": tuple(map(hashed, ranking.apart))}
        ranking = ranking.model_copy(update=runs)
    origins = {role: of_origin(origin) for role, origin in report.data.origins.items()}
    data = report.data.model_copy(update={"origins": origins})
    return report.model_copy(update={"data": data, "account": account, "ranking": ranking})


def _hashed(logged: Mapping[str, str], asked: Sequence[str]) -> dict[str, str]:
    def is_kept(name: str, value: str) -> bool:
        is_one_word = value.isascii() and len(value.split()) <= 1
        is_numbers = not any(map(str.isalpha, value))
        return is_one_word or is_numbers or any(fnmatchcase(name.lower(), each.lower()) for each in asked)

    return {
        name: value if is_kept(name, value) else f"text {sha256(value.encode()).hexdigest()[:12]}"
        for name, value in logged.items()
    }
