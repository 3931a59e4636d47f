"""Which sections each kind of report has, and in which order.

To add a section, write a function that returns a `Section`, and name it in `body` or `appendix` below. It
needs no template. A section that only one task has is named in that task's `TaskView` instead. If a signer
can do without it, also name it in `settings/omissions.py`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from reportgen.rendering.document import Document, Section, Text
from reportgen.rendering.omitting import without
from reportgen.rendering.sections import comparison, recheck, self_reported
from reportgen.rendering.sections.audit import audit, glossary
from reportgen.rendering.sections.calibration import calibration
from reportgen.rendering.sections.champion import champion
from reportgen.rendering.sections.criteria import criteria
from reportgen.rendering.sections.datasets import datasets, folds
from reportgen.rendering.sections.findings_and_data import findings, findings_and_data
from reportgen.rendering.sections.first_page import decision_page, full_signing_record
from reportgen.rendering.sections.model import model
from reportgen.rendering.sections.model_changes import model_changes
from reportgen.rendering.sections.own import own_sections
from reportgen.rendering.sections.own_measures import own_measures
from reportgen.rendering.sections.signing import Signing, nothing_to_sign, signing_of
from reportgen.rendering.sections.slices import further_slice_tables, slices
from reportgen.rendering.tasks import task_view
from reportgen.rendering.words.summary import Summary, summary_of
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import Decisions


def _sign_off(words: Wording, signing: Signing) -> Document:
    task = task_view(words.report)
    return Document(
        title=words.title,
        subject=words.model,
        confidentiality=words.confidentiality,
        is_brief=False,
        first_page=decision_page(words, signing, task.highlights(words)),
        body={
            "model_changes": model_changes(words),
            "model": model(words),
            "findings": findings_and_data(words),
            "datasets": datasets(words),
            "folds": folds(words),
            **task.sections(words),
            "own_measures": own_measures(words),
            "champion": champion(words, task.champion_parts(words)),
            "slices": slices(words),
            "calibration": calibration(words),
            **own_sections(words),
        },
        appendix={
            "criteria": criteria(words),
            "further": _further_figures(words),
            "audit": audit(words, signing),
            "glossary": glossary(words),
        },
    )


def _further_figures(words: Wording) -> Section | None:
    parts = [*task_view(words.report).appendix_parts(words), *further_slice_tables(words)]
    return Section.of(words.say("Further figures"), "", *parts) if any(parts) else None


def _comparison(words: Wording, signing: Signing) -> Document:
    title = words.title if words.own.title else words.say("Comparison of runs")
    return Document(
        title=title,
        subject=words.say("{total:count} runs compared", total=len(comparison.ranking_of(words).runs)),
        confidentiality=words.confidentiality,
        is_brief=True,
        first_page=comparison.first_page(words, title, signing),
        body={
            "ranking": comparison.whole_ranking(words),
            "criteria": comparison.criteria_by_run(words),
            "apart": comparison.unranked_runs(words),
            "parameters": comparison.run_parameters(words),
            "findings": findings(words),
        },
        appendix={"audit": audit(words, signing), "glossary": glossary(words, comparison.metrics(words))},
    )


def _recheck(words: Wording, signing: Signing) -> Document:
    title = words.title if words.own.title else words.say("Recheck on new data")
    return Document(
        title=title,
        subject=words.model,
        confidentiality=words.confidentiality,
        is_brief=True,
        first_page=recheck.first_page(words, title, signing),
        body={
            "labels": recheck.missing_outcomes(words),
            "shifts": recheck.shifts(words),
            "changes": recheck.then_and_now(words),
            "findings": findings(words),
        },
        appendix={
            "criteria": criteria(words),
            "audit": audit(words, signing),
            "glossary": glossary(words, recheck.metrics(words)),
        },
    )


def _self_reported(words: Wording, signing: Signing) -> Document:
    return Document(
        title=words.title,
        subject=words.model,
        confidentiality=words.confidentiality,
        is_brief=True,
        first_page=self_reported.first_page(words, signing),
        body={
            "logged": self_reported.logged_values(words),
            "model": model(words),
            "findings": findings(words),
            **own_sections(words),
        },
        appendix={"criteria": criteria(words), "audit": audit(words, signing)},
    )


class _Kind(NamedTuple):
    document: Callable[[Wording, Signing], Document]
    summary: Callable[[Wording], Summary]
    headline: Callable[[Wording], str] | None = None
    """A kind of report that nobody signs opens with this headline, and not with a request to approve."""


_KINDS = {
    "signoff": _Kind(_sign_off, summary_of),
    "self-reported": _Kind(_self_reported, self_reported.summary),
    "comparison": _Kind(_comparison, comparison.summary, comparison.headline),
    "recheck": _Kind(_recheck, recheck.summary, recheck.headline),
}


def build_document(words: Wording, decisions: Decisions) -> Document:
    signed = signing(words, decisions)
    return _without_omitted(_kind(words).document(words, signed), words, signed)


def _without_omitted(whole: Document, words: Wording, signing: Signing) -> Document:
    """Apply `report.omit`. Decisions outlive the audit section, and the findings say that parts are gone."""
    omit = words.report.settings.report.omit
    body, appendix = without(whole.body, omit), without(whole.appendix, omit)
    if "audit" in omit and (record := full_signing_record(signing)):
        caveat = Text(words.say("This is a record of decisions, not proof of identity."), "note")
        appendix["audit"] = Section(words.say("Sign-off record"), [record, caveat])
    excerpt = words.report.excerpt
    if (body != whole.body or (excerpt and excerpt.omits_account)) and (found := body["findings"]):
        note = words.say("The model's team chose to leave some sections or exhibits out of this document.")
        body["findings"] = Section(found.heading, [*found.parts, Text(note, "note")])
    return replace(whole, body=body, appendix=appendix)


def summary(words: Wording) -> Summary:
    """Return the verdict of any kind of report in plain text, without building its document."""
    return _kind(words).summary(words)


def signing(words: Wording, decisions: Decisions) -> Signing:
    headline = _kind(words).headline
    return nothing_to_sign(headline(words), words) if headline else signing_of(words, decisions)


def _kind(words: Wording) -> _Kind:
    return _KINDS[words.report.kind if words.report.data.task else "self-reported"]
