"""The Python API. Each function imports what it needs when called, so that none loads another's libraries."""

import os
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reportgen.report import model
from reportgen.report.signoff import SignOffState

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from reportgen.approval.record_types import Promotion
    from reportgen.evaluation.planning import GatePlan
    from reportgen.report.standing import Standing
    from reportgen.settings.functions import Functions
    from reportgen.workflows.report_setup import ReportSetup
    from reportgen.workflows.set_policy import ModelPolicy


class Report(model.Report):
    """The result of an evaluation, as saved in `report.json`. It shows itself in a notebook."""

    @classmethod
    def of(cls, report: model.Report) -> "Report":
        return cls.model_construct(report.model_fields_set, **dict(report))

    def to_frame(self) -> "DataFrame":
        """Return the rows of `metrics.csv`: every figure, unrounded, with those of very small groups.

        `value`, `low` and `high` are floats, and NaN where there is none. The other columns are text, and
        empty where they do not apply.
        """
        from pandas import DataFrame

        from reportgen.rendering.metrics_csv import COLUMNS, NUMBER_COLUMNS, metric_rows

        types = {name: float if name in NUMBER_COLUMNS else str for name in COLUMNS}
        return DataFrame(metric_rows(self), columns=list(COLUMNS)).astype(types)

    def figures(self) -> dict[str, "Figure"]:
        """Return the document's charts by name, as new matplotlib figures that pyplot does not know of."""
        from reportgen.rendering.renderer import Renderer

        return {name: chart.figure() for name, chart in Renderer(self).document.charts.items()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, model.Report) and dict(self) == dict(other)

    def __repr__(self) -> str:
        # A notebook saves this text beside the document, and the default form can run to megabytes.
        return f"Report(id={self.id!r}, verdict={self.verdict!r})"

    def _repr_html_(self) -> str:
        from reportgen.rendering.renderer import Renderer

        html = Renderer(self).html()
        return (
            f'<iframe title="Report {escape(self.id)}" sandbox="allow-scripts" srcdoc="{escape(html)}" '
            'style="width: 100%; height: 50rem; border: 0"></iframe>'
        )


def evaluate(
    data: object,
    settings: str | Path | Mapping[str, Any] | None = None,
    *,
    metrics: Mapping[str, object] | Sequence[Callable[..., object]] | None = None,
    sections: Mapping[str, object] | Sequence[Mapping[str, object]] | None = None,
    tracking_uri: str | None = None,
    **overrides: object,
) -> Report:
    """Judge a model's predictions. Nothing is written; the result shows itself in a notebook.

    Args:
        data: A pandas, polars, Arrow or Spark table; a file, folder, glob or MLflow URI; or None for the
            settings' `data.source`.
        settings: A YAML file, or a mapping with the same keys. Unset, for a registered version: its model's
            policy.
        metrics: Your own metrics by name. Each is a function such as `f(y_true, y_pred)`, or the keys of a
            metric in the settings, where `function` may be one too. A list of functions goes by their names.
        sections: Sections of your own, by title, after those of the settings. Each is Markdown, the path of
            a Markdown file or picture, a matplotlib figure, a DataFrame, or a list of these. A list like
            `report.sections` will also do, with figures under `figures` and DataFrames under `tables`.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.
        overrides: These win over `settings`; one that is None is ignored. Give any key of the `data`
            section (`label`, `score`, `positive`, `weight`, ...), `thresholds`, `slices` (column names are
            added to those set), `champion` or `tuning` (a source), `model` (a URI), `language`, or a whole
            section such as `gates={...}`.

    Raises:
        ReportgenError: The settings or the data are bad. A failed gate is no error: read `verdict`.

    >>> import pandas as pd
    >>> table = pd.DataFrame({"y": [1, 1, 0, 0], "p": [0.9, 0.4, 0.6, 0.1]})
    >>> report = evaluate(table, label="y", score="p", thresholds=[0.5])
    >>> report.verdict, report.candidate.at["0.5"]["recall"].value
    ('not_assessed', 0.5)
    """
    from reportgen.workflows import run

    setup, table, functions = _setup(data, settings, metrics, tracking_uri, overrides)
    return Report.of(
        run.evaluate(replace(setup, given_sections=sections), table, tracking_uri, functions=functions)
    )


def _setup(
    data: object,
    settings: str | Path | Mapping[str, Any] | None,
    metrics: Mapping[str, object] | Sequence[Callable[..., object]] | None,
    tracking_uri: str | None,
    overrides: Mapping[str, object],
) -> "tuple[ReportSetup, object, Functions]":
    """Return the setup for one model, its table if that is in memory, and the functions among its metrics."""
    from reportgen.workflows.own_functions import split_metrics
    from reportgen.workflows.report_setup import setup_for_report

    defined, functions = split_metrics(metrics)
    given = _given(overrides) | defined
    is_location = isinstance(data, str | os.PathLike)
    if data is not None:
        given["data.source"] = data if is_location else None
    return setup_for_report(settings, given, tracking_uri), None if is_location else data, functions


def plan(
    data: object,
    settings: str | Path | Mapping[str, Any] | None = None,
    *,
    rows: int | None = None,
    metrics: Mapping[str, object] | Sequence[Callable[..., object]] | None = None,
    tracking_uri: str | None = None,
    **overrides: object,
) -> "list[GatePlan]":
    """Say what a test can show for each gate. Plan on other cases than the test's; nothing is written.

    Each entry has `gate`, `estimate`, `supported_limit`, `chance` and `rows_needed`.

    Args:
        rows: The size of the test whose chance of a pass is wanted. Unset: that of `data`.
        data, settings, metrics, tracking_uri, overrides: As for `evaluate`.

    Raises:
        ReportgenError: The settings or the data are bad, or no gate is set.
    """
    from reportgen.evaluation.planning import plan_of
    from reportgen.workflows.plan import report_to_plan_from

    setup, table, functions = _setup(data, settings, metrics, tracking_uri, overrides)
    report = report_to_plan_from(setup, table, rows, tracking_uri, functions=functions)
    return [plan_of(gate, report, rows) for gate in report.gates]


def compare(
    sources: Sequence[object] | Mapping[str, object] = (),
    settings: str | Path | Mapping[str, Any] | None = None,
    *,
    experiment: str | None = None,
    filter: str | None = None,
    metric: str | None = None,
    metrics: Mapping[str, object] | Sequence[Callable[..., object]] | None = None,
    tracking_uri: str | None = None,
    **overrides: object,
) -> Report:
    """Rank models on the same cases. The result's `leaders` are those that cannot be told from the best.

    Args:
        sources: Two or more of what `evaluate` takes, in a list or by name.
        settings: A YAML file, or a mapping with the same keys. Every model is judged by them.
        experiment: In place of `sources`: every run of this MLflow experiment.
        filter: Only the runs of the experiment that this MLflow search finds.
        metric: What to rank by. Unset: the task's main metric.
        metrics: As for `evaluate`.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.
        overrides: As for `evaluate`.

    Raises:
        ReportgenError: The settings or a named source are bad, or fewer than two runs can be ranked.
    """
    from reportgen.workflows import compare as workflow
    from reportgen.workflows.own_functions import split_metrics
    from reportgen.workflows.report_setup import setup_for_comparison

    defined, functions = split_metrics(metrics)
    every = [sources] if isinstance(sources, str | os.PathLike) else sources
    named = every.values() if isinstance(every, Mapping) else every
    setup = setup_for_comparison(named, settings, _given(overrides) | defined, tracking_uri)
    found = workflow.find_sources(every, experiment, filter, tracking_uri)
    return Report.of(
        setup.with_branding(
            workflow.compare(found, setup.settings, metric, tracking_uri, functions=functions)
        )
    )


def recheck(
    report: str | Path,
    data: object,
    *,
    report_id: str | None = None,
    metrics: Mapping[str, object] | Sequence[Callable[..., object]] | None = None,
    tracking_uri: str | None = None,
    **overrides: object,
) -> Report:
    """Judge new data by a signed report's thresholds and gates. Labels may be missing; nothing is written.

    Args:
        report: The signed bundle, or a version's URI.
        data: The new rows, in any form that `evaluate` takes.
        report_id: One of the version's reports. Unset: its report of record.
        metrics: What `evaluate` was given. Without its function, a metric's gates are inconclusive.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.
        overrides: How to read the rows, by keys of the `data` section; also `slices` to add, and `language`.

    Raises:
        ReportgenError: The report fails verification, the data is bad, or an override is of a frozen key.
    """
    from reportgen.workflows import recheck as workflow
    from reportgen.workflows.own_functions import split_metrics

    defined, functions = split_metrics(metrics)
    changes = _given(overrides) | defined
    return Report.of(workflow.recheck(report, data, changes, report_id, tracking_uri, functions=functions))


def render(
    report: Report | str | Path,
    output: str | Path | None = None,
    *,
    formats: str | Collection[str] = "html,pdf",
    language: str | None = None,
    templates: str | Path | None = None,
    report_id: str | None = None,
    tracking_uri: str | None = None,
) -> Path:
    """Write the bundle and return its folder. Other files there are left alone.

    Args:
        report: A result of `evaluate`, `compare` or `recheck`, a stored `report.json`, the folder that holds
            one, or a version's URI. A version's documents are downloaded with their sign-offs, unless another
            language, other templates or a format that it lacks are asked for.
        output: The folder to write. Unset: the stored file's own, else `report`.
        formats: Any of `html`, `pdf`, `docx`, `md` and `junit`; `json` makes none. They replace all the
            documents of an earlier bundle in the folder.
        language: Unset: the settings' `report.language`.
        templates: A folder whose templates replace the shipped ones. Unset: `report.templates`.
        report_id: One of the version's reports. Unset: its report of record.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The folder holds a signed bundle or cannot be written, or Pango or a font is
            missing. In the last case the rest of the bundle is written.
    """
    from reportgen.bundle.folder import write_bundle
    from reportgen.bundle.formats import parse_formats
    from reportgen.workflows.stored_reports import render_stored

    kinds = parse_formats(formats)
    folder = Path(output) if output else None
    own = Path(templates) if templates else None
    if isinstance(report, model.Report):
        return write_bundle(report, folder or Path("report"), kinds, language=language, templates=own).folder
    return render_stored(
        report,
        folder,
        kinds,
        language=language,
        templates=own,
        report_id=report_id,
        tracking_uri=tracking_uri,
    ).folder


def attach(folder: str | Path, uri: str | None = None, *, tracking_uri: str | None = None) -> str:
    """Upload a bundle to its MLflow run and model version, and return where it now is.

    Attaching again changes nothing, except that it carries new sign-offs.

    Args:
        folder: The bundle.
        uri: `runs:/ID` or `models:/NAME/VERSION`. Unset: the model or run that the report is about.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The bundle fails verification, or the upload fails. The local bundle stays whole.
    """
    from reportgen.bundle.folder import open_bundle
    from reportgen.tracking.records.attach_bundle import attach_bundle

    return attach_bundle(open_bundle(Path(folder)), uri, tracking_uri)[0]


def send(
    folder: str | Path,
    *,
    to: str | Sequence[str] = (),
    sender: str | None = None,
    again: bool = False,
    notify: bool = False,
    dry_run: bool = False,
    report_id: str | None = None,
    templates: str | Path | None = None,
    tracking_uri: str | None = None,
) -> list[str] | Path:
    """Mail a bundle's PDF, the signed copy if there is one, and return the addresses that were sent it.

    The server comes from `REPORTGEN_SMTP_HOST`, `_PORT`, `_SECURITY`, `_USER`, and `_PASSWORD`, `_TOKEN` or
    `_TOKEN_FILE`. Each approver gets a mail of their own with a personal link, unless `to` is given.

    Args:
        folder: The bundle, or a version's URI.
        to: The recipients, in place of the settings' `email.to` and `email.cc`.
        sender: Unset: the settings' `email.from`.
        again: Also send to the recipients who already have this report. If there are approvers, remind
            only those who have yet to answer.
        notify: Also post a note, with no file, to the chat channels in `REPORTGEN_NOTIFY`. The result then
            names those too, by position and service.
        dry_run: Contact no server; write an `.eml` draft into the folder, or for a URI into the working
            directory, and return its path.
        report_id: One of the version's reports. Unset: its report of record.
        templates: A folder of templates, if the mail is to use others than the bundle kept.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The bundle fails verification, or the server fails or refuses a recipient. Those
            who were served have a receipt, so calling again is safe.
    """
    from reportgen.workflows import send as workflow

    recipients, own = [to] if isinstance(to, str) else to, Path(templates) if templates else None
    request = workflow.Request(folder, recipients, sender, report_id, own, tracking_uri, notify)
    if dry_run:
        path, remarks = workflow.draft(request)
        _warn(remarks)
        return path
    sent, remarks = workflow.send(request, again=again)
    _warn(remarks)
    return sent.served


def signoff(
    folder: str | Path,
    *,
    by: str,
    role: str,
    decision: Literal["approve", "reject"],
    note: str | None = None,
    conditions: str | Sequence[str] = (),
    review_by: date | str | None = None,
    override: bool = False,
    report_id: str | None = None,
    templates: str | Path | None = None,
    tracking_uri: str | None = None,
) -> SignOffState:
    """Record a decision on a report, and return where that leaves it: pending, approved or rejected.

    Args:
        folder: The bundle, or a version's URI.
        by: Who decides. This is a record, not proof of identity.
        role: One of `report.signers`, if those are set.
        decision: `approve` or `reject`.
        note: Why. Needed to approve a report that did not pass, and with `override`.
        conditions: The terms of an approval. Unset: renewing a lapsed approval keeps its terms.
        review_by: The last day on which the approval holds.
        override: Set aside a colleague's rejection in this role.
        report_id: The report that was read. Needed if the version has several.
        templates: The folder of the report's own templates, if release 1.1 made it and so kept none.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The answer is not allowed, or the report fails verification or cannot be written.
    """
    from reportgen.approval.signer_answer import Answer
    from reportgen.workflows.signoff import sign

    terms = [conditions] if isinstance(conditions, str) else conditions
    answer = Answer(by, role, decision, note, terms or None, review_by, override)
    signed = sign(folder, answer, report_id, Path(templates) if templates else None, tracking_uri)
    _warn(signed.remarks)
    return signed.decisions.state


def policy(
    name: str,
    settings: str | Path | Mapping[str, Any] | None = None,
    *,
    reason: str | None = None,
    tracking_uri: str | None = None,
) -> "ModelPolicy | None":
    """Show or set the settings that every version of a registered model is judged and signed under.

    It returns the present policy, or None if there is none: its `settings`, who set it (`by`), when (`at`),
    the `reason`, and each `earlier` one.

    Args:
        name: The registered model.
        settings: A YAML file or a mapping, to become the policy. Unset: nothing is changed.
        reason: Why. Needed with `settings`.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: The settings are bad or turn on `predict`, or the stored policy cannot be read.
    """
    from reportgen.workflows.set_policy import show_or_set

    change = show_or_set(name, settings, reason, tracking_uri)
    _warn(change.remarks)
    return change.policy


def status(
    target: str | None = None,
    *,
    output: str | Path | None = None,
    language: str | None = None,
    tracking_uri: str | None = None,
) -> list["Standing"]:
    """Return where each version stands according to its records, by model and oldest version first.

    Each item has the fields of `reportgen status --json`. It also has `stage`, `blockers`, `remarks` and
    `alarms`, the reasons for which `--check` would fail. Among every model, one that cannot be read gives a
    warning.

    Args:
        target: A version's URI, or the name of a registered model. Unset: every model.
        output: A folder in which to write the inventory as HTML, PDF and CSV.
        language: The inventory's language, `en` or `zh`.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.
    """
    from reportgen.workflows.status import Request, read_status, write_inventory

    folder = None if output is None else Path(output)
    found = read_status(Request(target, folder=folder, language=language), tracking_uri)
    _warn([f"{each.name} cannot be read. {each.problem}" for each in found.models if each.problem])
    if folder:
        write_inventory(found, folder, language)
    return list(found.versions)


def promote(
    uri: str,
    *,
    alias: str | None = None,
    settings: str | Path | Mapping[str, Any] | None = None,
    trust: str | Path | None = None,
    reason: str | None = None,
    dry_run: bool = False,
    tracking_uri: str | None = None,
) -> "Promotion":
    """Move an alias to an approved version.

    It returns the record: `model`, `version`, `alias`, `replaced`, `report`, `by`, `at` and `reason`.

    Args:
        uri: `models:/NAME/7` or `models:/NAME@alias`.
        alias: The alias to move. Unset: `champion`, or the one that the policy compares with.
        settings: A YAML file or a mapping, which the report must meet beside the policy.
        trust: A certificate file. The approvals must carry its seal.
        reason: Why to go back to a version that is overdue for review or has failed a recheck.
        dry_run: Check everything; move nothing.
        tracking_uri: The MLflow server. Unset: `MLFLOW_TRACKING_URI`.

    Raises:
        ReportgenError: With `exit_code` 5 and every reason, if the version may not be promoted.
    """
    from reportgen.settings.load import load_settings
    from reportgen.workflows import promote as workflow

    also = None if settings is None else load_settings(settings, {})
    request = workflow.Request(alias, also, None if trust is None else Path(trust), reason)
    promoted = workflow.promote(uri, request, dry_run=dry_run, tracking_uri=tracking_uri)
    _warn(promoted.remarks)
    return promoted.promotion


def _given(overrides: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in overrides.items() if value is not None}


def _warn(remarks: Sequence[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)
