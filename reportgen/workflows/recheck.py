"""Evaluate new data against a signed report, to see whether its approval still holds."""

import os
from collections.abc import Collection, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from reportgen.approval.record_types import Policy
from reportgen.disclosure.prompts import without_prompts
from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.recheck.reassess import reassess
from reportgen.evaluation.recheck.signed_report import signed_of
from reportgen.report.model import Origin, Report
from reportgen.report.recheck import Signed
from reportgen.report.signoff import Decisions
from reportgen.settings.data_sections import FOLD
from reportgen.settings.functions import Functions
from reportgen.settings.load import apply_override, load_settings
from reportgen.settings.model import Settings, TaskName
from reportgen.sources.recheck_data import read_new_data
from reportgen.tracking.provenance import model_origin, origin_of
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.load_inputs import open_tables
from reportgen.workflows.own_functions import with_functions, without_signed_metrics
from reportgen.workflows.report_setup import ReportSetup
from reportgen.workflows.run import Step
from reportgen.workflows.stored_reports import open_folder

_NOT_CARRIED_OVER = (
    *("champion", "datasets", "data.fold", "tuning", "explore", "approval", "model.uri"),
    *(f"data.{key}" for key in ("source", "artifact", "sheet", "labels_from", "description", "predict")),
    *(f"report.{key}" for key in ("title", "request", "signers", "logo", "templates", "one_page")),
)
_FROZEN_IN_DATA = ("positive", "direction", "scale", "grades", "checked_by")


def recheck(
    place: str | Path,
    data: object,
    changes: Mapping[str, object],
    report_id: str | None = None,
    tracking_uri: str | None = None,
    step: Step = nullcontext,
    functions: Functions | None = None,
) -> Report:
    """Recheck the report at `place` on `data`, which is a source's name or a table in memory.

    `changes` may only say how to read the new data and how the document looks. A metric whose Python function
    is not among `functions` gets no figure, and its gates are inconclusive.
    """
    with step("Reading the signed report"):
        report, decisions, subject, policy = _signed_report(place, report_id, tracking_uri)
    if report.kind != "signoff" or report.data.task is None:
        what = "is self-reported" if report.kind == "signoff" else f"is a {report.kind}"
        raise ReportgenError(
            f"{place}: report {report.id} {what}, so it has nothing to hold new data against. "
            "Name the full report that was signed."
        )
    signed = signed_of(report, decisions.state, decisions.signoffs)
    source, table = (data, None) if isinstance(data, str | os.PathLike) else (None, data)
    changes = without_signed_metrics(changes, report)
    insisted = _checked_changes(changes, report.settings)
    settings = load_settings(_frozen(report, signed), {**changes, "data.source": source})
    if settings.report.sections:
        raise ReportgenError("report.sections: only a sign-off report has sections of its own. Remove them.")
    if subject and (settings.data.predict or is_mlflow_uri(data)):
        settings = load_settings(settings, {"model.uri": subject.location})
    setup = ReportSetup(settings, policy)
    setup.templates.language(settings.report.language)
    with step("Evaluating the new data"):
        found = _reassessed(signed, settings, report.data.task, table, insisted, tracking_uri, functions)
    origins = found.data.origins | ({"model": subject} if subject else {})
    known = {"data": found.data.model_copy(update={"origins": origins}), "logo": found.logo or report.logo}
    return without_prompts(setup.with_branding(found.model_copy(update=known)))


def recheck_again(report: Report, tracking_uri: str | None) -> Report:
    """Repeat a stored recheck from its source, for `verify --recompute`."""
    assert report.recheck is not None
    assert report.data.task is not None
    settings = load_settings(report.settings, {"report.logo": None})
    return _reassessed(report.recheck.signed, settings, report.data.task, None, (), tracking_uri, None)


def _reassessed(
    signed: Signed,
    settings: Settings,
    task: TaskName,
    table: object,
    insisted: Collection[str],
    tracking_uri: str | None,
    functions: Functions | None,
) -> Report:
    with open_tables(settings, table, tracking_uri, logged_datasets=False) as opened:
        new = read_new_data(settings, opened, task, signed.classes, insisted)
    # A function is never called on stand-in labels.
    labelled = new.labelled and with_functions(new.labelled, functions)
    everyone = labelled if labelled and new.labelled is new.everyone else new.everyone
    return reassess(signed, replace(new, everyone=everyone, labelled=labelled))


def _signed_report(
    place: str | Path, report_id: str | None, tracking_uri: str | None
) -> tuple[Report, Decisions, Origin | None, Policy | None]:
    """Return the report to recheck, its decisions, its model's origin and its model's policy."""
    if not is_mlflow_uri(place):
        bundle = open_folder(Path(place), report_id)
        return bundle.report, bundle.decisions, model_origin(bundle.report), None
    with open_version(place, tracking_uri) as records:
        history = records.history()
        chosen = history.find_if_readable(report_id or (history.in_force.id if history.in_force else None))
        report = records.bundles.files_of(chosen).report
        return report, history.decisions(chosen), origin_of(records.target), history.rules.policy


def _frozen(report: Report, signed: Signed) -> dict[str, object]:
    """Return the signed report's settings, without those that only described its own test."""
    given = report.settings.model_dump(exclude_defaults=True)
    given["data"]["where"] = _shared_filters(report.settings)
    for key in _NOT_CARRIED_OVER:
        apply_override(given, key, None)
    for one in given.get("slices", {}).values():
        one.pop("reference", None)
    for texts in given.get("report", {}).get("texts", {}).values():
        for key in ("title", "request", "description"):
            texts.pop(key, None)
    gates = {gate.name: given["gates"][gate.name] for gate in signed.standing_gates}
    if report.settings.data.fold:
        apply_override(given, f"slices.{FOLD}", None)
    for gate in signed.standing_gates:
        # The new cases take the place of the data set, or of each fold, that a gate was judged on.
        gates[gate.name].pop("dataset", None)
        if report.settings.data.fold and gate.slice == FOLD:
            gates[gate.name] = {
                key: value for key, value in gates[gate.name].items() if key not in ("slice", "group")
            }
        if gates[gate.name]["metric"] == "cost":
            gates[gate.name] |= {"metric": gate.metric, gate.requirement: gate.limit}
    return given | {"gates": gates, "task": report.data.task}


def _shared_filters(settings: Settings) -> dict[str, object]:
    """Return `data.where` without the filters that only told the test rows from the other data sets."""
    return {
        name: values
        for name, values in settings.data.where.items()
        if all(each.where.get(name, values) == values for each in settings.datasets.values())
    }


def _checked_changes(changes: Mapping[str, object], signed: Settings) -> set[str]:
    """Refuse changes to frozen settings, and return the keys of `data` that are changed.

    A slice may be added or read from another column, but not be changed in any other way. A metric's
    mean may be read from another column.
    """
    asked: dict[str, dict[str, object]] = {}
    for key, value in changes.items():
        apply_override(asked, key, {} if value is None else value)
    slices, metrics, data = asked.get("slices"), asked.get("metrics"), asked.get("data") or {}
    refused = [
        *(key for key in asked if key not in ("data", "report", "email", "slices", "metrics")),
        *(f"data.{key}" for key in _FROZEN_IN_DATA if key in data),
        *(
            key
            for key in ("slices", "metrics")
            if key in asked and not (isinstance(asked[key], dict) and asked[key])
        ),
        *(
            f"metrics.{name}"
            for name, one in (metrics.items() if isinstance(metrics, dict) else ())
            if not (name in signed.metrics and signed.metrics[name].mean_of and _sets_only(one, "mean_of"))
        ),
        *(
            f"slices.{name}"
            for name, one in (slices.items() if isinstance(slices, dict) else ())
            if name in signed.slices and not _sets_only(one, "column")
        ),
    ]
    if refused:
        raise ReportgenError(
            f"{quoted(refused[0])} is frozen from the signed report. A recheck can change only data, report, "
            "email and the column of a slice or a metric. To change more, have a new report signed."
        )
    return set(data)


def _sets_only(change: object, key: str) -> bool:
    return isinstance(change, dict) and [*change] == [key]
