"""Withhold what may be private from the account of a model."""

from collections.abc import Collection, Sequence

from reportgen.disclosure.redaction import shown_name, shown_parameters, shown_prose
from reportgen.report.model import FEWEST_CASES
from reportgen.report.model_account import Build, LoggedDataset, ModelAccount, Tuning

_OMITTED_WITH = {
    "model": tuple(name for name in ModelAccount.model_fields if name != "can_be_scored"),
    "model_changes": ("champion", "changed_parameters"),
    "learning_curve": ("curves",),
    "importances": ("importances",),
}
"""The fields of the account that each name in `report.omit` takes away."""


def without_omitted(account: ModelAccount, omit: Collection[str]) -> ModelAccount:
    """Return the account without what the team omits, which a PDF must then not embed either."""
    blank = ModelAccount(build=Build())
    fields = [field for name in omit for field in _OMITTED_WITH.get(name, ())]
    return account.model_copy(update={field: getattr(blank, field) for field in fields})


def shown_account(account: ModelAccount, asked: Sequence[str]) -> ModelAccount:
    """Return the account as documents show it. `asked` holds the patterns of `report.params`."""
    builds = [build for build in (account.build, account.champion) if build]
    withheld = {name for build in builds for name in _withheld(build.parameters, asked)}
    changed = tuple(name for name in account.changed_parameters if name not in withheld)
    update: dict[str, object] = {
        "build": _build(account.build, asked),
        "champion": account.champion and _build(account.champion, asked),
        "changed_parameters": changed,
        "changes_withheld": len(account.changed_parameters) - len(changed),
        "description": tuple(map(shown_prose, account.description)),
        "version_description": tuple(map(shown_prose, account.version_description)),
        "pictures": tuple(
            each.model_copy(update={"file": shown_name(each.file)}) for each in account.pictures
        ),
        "tuning": account.tuning and _tuning(account.tuning, asked),
    }
    if found := account.importances:
        largest = tuple((shown_name(name), value) for name, value in found.largest)
        update["importances"] = found.model_copy(update={"file": shown_name(found.file), "largest": largest})
    return account.model_copy(update=update)


def _withheld(parameters: dict[str, str], asked: Sequence[str]) -> set[str]:
    return parameters.keys() - shown_parameters(parameters, asked).keys()


def _build(build: Build, asked: Sequence[str]) -> Build:
    inputs = (each.model_copy(update={"name": shown_name(each.name)}) for each in build.inputs)
    update = {
        "parameters": shown_parameters(build.parameters, asked),
        "inputs": tuple(inputs),
        "datasets": tuple(map(_dataset, build.datasets)),
    }
    return build.model_copy(update=update)


def _dataset(dataset: LoggedDataset) -> LoggedDataset:
    texts = {key: shown_name(getattr(dataset, key)) for key in ("name", "use", "source")}
    is_very_small = dataset.rows is not None and dataset.rows < FEWEST_CASES
    return dataset.model_copy(update=texts | ({"rows": None, "digest": ""} if is_very_small else {}))


def _tuning(tuning: Tuning, asked: Sequence[str]) -> Tuning:
    """Withhold a parameter from every trial if any trial's value is withheld."""
    withheld = {name for trial in tuning.best for name in _withheld(trial.parameters, asked)}
    best = []
    for trial in tuning.best:
        kept = {name: value for name, value in trial.parameters.items() if name not in withheld}
        best.append(trial.model_copy(update={"parameters": shown_parameters(kept, asked)}))
    return tuning.model_copy(update={"best": tuple(best)})
