"""The whole recheck, step by step: the signed report and the new Inputs in, one Report out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from reportgen.errors import ReportgenError, listed
from reportgen.evaluation.assess import assess, task_for, with_findings, with_method
from reportgen.evaluation.gate_judging import verdict_of
from reportgen.evaluation.profile import MonitoredOutput, by_tenths, largest_psi, output_shifts, shift_of
from reportgen.evaluation.provenance import hashed
from reportgen.evaluation.recheck.missing_labels import (
    PENDING,
    UNEVEN,
    Rows,
    is_lopsided,
    joined,
    labels_of,
)
from reportgen.evaluation.recheck.sampled_labels import LabelSample
from reportgen.evaluation.recheck.signed_report import cases_of, further_gates
from reportgen.evaluation.recheck.weighted_report import with_plain_precision, without_thin_groups
from reportgen.evaluation.safeguards import with_passes_withheld
from reportgen.findings import about_data, about_model, about_recheck
from reportgen.predictions import CANDIDATE, Inputs, NewData
from reportgen.report.figures import Contrast, Estimate, Figures, Results
from reportgen.report.judgements import clear_losses
from reportgen.report.model import Finding, Report
from reportgen.report.recheck import Labels, Profile, Recheck, Shift, Signed
from reportgen.stats.metrics.registry import Registry

_ABOUT_ALL_CASES = (
    about_data.ROWS_DROPPED.code,
    about_model.OVER_CAPACITY.code,
    about_model.FLAGS_NOTHING.code,
    about_recheck.LABEL_COLUMN_ABSENT.code,
)


def reassess(signed: Signed, new: NewData) -> Report:
    new = _frozen(new, signed)
    everyone, outputs = assess(new.everyone), _monitored_outputs(new.everyone)
    cases = int(everyone.candidate.overall["rows"].value or 0)
    if new.labelled is new.everyone:
        report, labels, ids = everyone, Labels(cases=cases, labelled=cases), [everyone.id]
    else:
        labelled = assess(new.labelled) if new.labelled else None
        labels, ids = Labels(cases=cases, labelled=0), [each.id for each in (everyone, labelled) if each]
        if labelled and new.labelled and new.has_label is not None:
            all_rows = Rows(everyone, outputs, new.everyone.test.sample)
            known_rows = Rows(labelled, _monitored_outputs(new.labelled), new.labelled.test.sample)
            labels = labels_of(all_rows, known_rows, new.has_label)
            # A recheck of release 1.1 weighted nothing, and must come out the same when it is recomputed.
            if signed.cases and (sample := LabelSample.found_in(new)):
                labelled, labels = _weighted_if_random(sample, labelled, labels)
        report = with_findings(joined(everyone, labelled, labels), _kept_findings(everyone, labelled, labels))
    profile, mass = everyone.profile, new.everyone.test.sample.mass
    assert profile is not None

    def psi_from(then: Profile) -> Estimate:
        return largest_psi(output_shifts(by_tenths(then), profile, outputs, mass), then, profile)

    recheck = Recheck(
        signed=signed,
        difference=_difference(report.candidate, signed.results, report.metrics),
        outputs=output_shifts(signed.profile, profile, outputs, mass),
        groups=_group_shifts(signed.profile, profile),
        labels=labels,
    )
    gates = (*report.gates, *(further_gates(signed, report, labels, psi_from) if signed.cases else ()))
    # The limits were signed, so there are none to choose.
    gates = tuple(gate.model_copy(update={"supported_limit": None}) for gate in gates)
    verdict = verdict_of(gates)
    terms = signed.model_dump(mode="json", include={"id", "state", "conditions", "review_by"})
    update = {
        "kind": "recheck",
        "id": hashed(sha256(), (terms, ids)).hexdigest()[:12],
        "verdict": verdict if labels.labelled or verdict == "fail" else "inconclusive",
        "gates": gates,
        "waived_gates": signed.waived_gates,
        "recheck": recheck,
    }
    report = with_method(report.model_copy(update=update), "rechecked")
    findings = _recheck_findings(report, recheck, task_for(new.everyone).ranking_metrics)
    # The gates already allow for missing labels, so those findings only stop the whole report from passing.
    allowed_for = () if report.verdict == "pass" else (PENDING, UNEVEN)
    return with_passes_withheld(with_findings(report, findings), allowed_for)


def _weighted_if_random(sample: LabelSample, plain: Report, labels: Labels) -> tuple[Report, Labels]:
    """Return the Report of the labelled cases and the state of the labels, weighted if that is sound."""
    if (sampling := sample.sampling()) != "weighted":
        return plain, labels.model_copy(update={"sampling": sampling}) if labels.gaps else labels
    weighted = with_plain_precision(assess(sample.weighted()), plain)
    weighted = with_method(without_thin_groups(weighted, sample.thin_groups()), "sampled-labels")
    return weighted, labels.model_copy(update={"sampling": sampling, "gaps": ()})


def _monitored_outputs(inputs: Inputs) -> Sequence[MonitoredOutput]:
    task = task_for(inputs)
    return task.monitored_outputs(task.model(CANDIDATE))


def _frozen(new: NewData, signed: Signed) -> NewData:
    if signed.results.classes and (classes := new.everyone.test.classes) != signed.classes:
        raise ReportgenError(
            f"The new data has the classes {listed(classes)}, but report {signed.id} has "
            f"{listed(signed.classes)}. Spell and order them alike, or have a new report signed."
        )
    if (new.everyone.test.candidate.score is None) != (signed.scale is None):
        needed = "scores, in data.score" if signed.scale else "predicted labels, in data.predicted"
        raise ReportgenError(f"Report {signed.id} judged the model's {needed}. Name that column with --set.")
    everyone = replace(new.everyone, frozen=signed.results)
    if new.labelled is new.everyone:
        return NewData(everyone, everyone)
    labelled = new.labelled and replace(new.labelled, frozen=signed.results)
    return replace(new, everyone=everyone, labelled=labelled)


def _kept_findings(everyone: Report, labelled: Report | None, labels: Labels) -> Iterator[Finding]:
    yield from (each for each in everyone.findings if each.code in _ABOUT_ALL_CASES)
    if labelled and not is_lopsided(labels):
        yield from (each for each in labelled.findings if each.code not in _ABOUT_ALL_CASES)


def _difference(now: Results, then: Results, metrics: Registry) -> Results:
    def of_figures(ours: Figures, theirs: Figures) -> Figures:
        return {
            metric.key: Contrast.unpaired(metric, ours, theirs).difference
            for metric in (metrics[key] for key in ours if key in theirs)
            if metric.has_interval and not metric.is_total
        }

    return Results(
        overall=of_figures(now.overall, then.overall),
        at={name: of_figures(figures, then.at[name]) for name, figures in now.at.items() if name in then.at},
        classes={name: _difference(each, then.classes[name], metrics) for name, each in now.classes.items()},
    )


def _group_shifts(then: Profile, now: Profile) -> tuple[Shift, ...]:
    """Return how each slice's mix has shifted.

    A group that is new, or gone, is a bin that is empty on one side.
    """
    names = [name for name in then.groups if name in now.groups]
    shifts = []
    for name in names:
        groups = tuple(now.groups[name] | then.groups[name])
        old, new = ([side.groups[name].get(group, 0.0) for group in groups] for side in (then, now))
        shifts.append(shift_of(name, old, new, then, now, len(names)).model_copy(update={"bins": groups}))
    return tuple(shifts)


def _recheck_findings(report: Report, recheck: Recheck, main_metrics: Sequence[str]) -> Iterator[Finding]:
    signed, labels = recheck.signed, recheck.labels
    if signed.state != "approved":
        yield about_recheck.NOT_APPROVED(report=signed.id)
    if _is_same_data(report, signed):
        yield about_recheck.SAME_DATA()
    if not labels.labelled:
        yield about_recheck.LABELS_PENDING(cases=labels.cases)
    elif labels.sampling == "weighted":
        yield about_recheck.LABELS_SAMPLED(missing=labels.cases - labels.labelled, cases=labels.cases)
    elif labels.labelled < labels.cases:
        kind = about_recheck.LABELS_UNEVEN if labels.gaps else about_recheck.LABELS_MISSING
        yield kind(missing=labels.cases - labels.labelled, cases=labels.cases)
    if signed.review_by and signed.review_by < report.created.date():
        yield about_recheck.REVIEW_OVERDUE(day=signed.review_by.isoformat())
    yield from _losses(report, recheck, main_metrics)
    if shifted := [each.psi for each in recheck.outputs if each.is_shifted]:
        yield about_recheck.SCORES_SHIFTED(psi=max(shifted))
    for each in recheck.groups:
        if each.is_shifted:
            yield about_recheck.MIX_SHIFTED(slice=each.name, psi=each.psi)


def _is_same_data(report: Report, signed: Signed) -> bool:
    if report.data.sha256 in (signed.data_sha256, *(each.sha256 for each in signed.dataset_cases)):
        return True
    return any(each and each.are_those_of(cases_of(report)) for each in (signed.cases, *signed.dataset_cases))


def _losses(report: Report, recheck: Recheck, main_metrics: Sequence[str]) -> Iterator[Finding]:
    """Yield clear losses since the signed report, on the main metric and on gated ones that have not failed.

    A search of all metrics would have little power, once it was corrected for their number.
    """
    gates = [gate for gate in report.gates if gate.class_name is None and gate.slice is None]
    main = [
        (key, report.operating) for key in main_metrics if key in report.candidate.figures(report.operating)
    ]
    failed = {gate.metric for gate in gates if gate.status == "fail"}
    asked = dict([*main[:1], *((gate.metric, gate.threshold) for gate in gates)])
    now, then = report.candidate, recheck.signed.results
    changes = (
        Contrast.unpaired(report.metric(key), now.figures(at), then.figures(at))
        for key, at in asked.items()
        # More work is no loss of skill, and its own gate says when it is too much.
        if key not in failed and key != "flag_rate"
    )
    for loss in clear_losses(changes):
        yield about_recheck.WORSE_THAN_SIGNED(metric=report.metric(loss.metric))
