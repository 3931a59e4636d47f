"""The whole recheck, step by step: the signed report and the new Inputs in, one Report out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from reportgen.errors import ReportgenError, listed
from reportgen.evaluation.assess import assess, task_for, with_findings, with_method
from reportgen.evaluation.gates import verdict_of
from reportgen.evaluation.identity import hashed
from reportgen.evaluation.profile import Watched
from reportgen.evaluation.recheck.against_champion import further_gates
from reportgen.evaluation.recheck.findings import recheck_findings
from reportgen.evaluation.recheck.missing_labels import Rows, is_lopsided, labels_of
from reportgen.evaluation.recheck.partly_labelled import PENDING, UNEVEN, joined
from reportgen.evaluation.recheck.shifts import group_shifts, output_shifts
from reportgen.evaluation.withheld_passes import with_passes_withheld
from reportgen.findings import about_data, about_model
from reportgen.predictions import CANDIDATE, Inputs, NewData
from reportgen.report.figures import Contrast, Figures, Results
from reportgen.report.model import Finding, Report
from reportgen.report.recheck import Labels, Recheck, Signed
from reportgen.stats.catalogue import split_key

_ABOUT_ALL_CASES = (about_data.ROWS_DROPPED.code, about_model.OVER_CAPACITY.code)


def reassess(signed: Signed, new: NewData) -> Report:
    new = _frozen(new, signed)
    everyone, watched = assess(new.everyone), _watched(new.everyone)
    cases = int(everyone.candidate.overall["rows"].value or 0)
    if new.labelled is new.everyone:
        report, labels, ids = everyone, Labels(cases=cases, labelled=cases), [everyone.id]
    else:
        labelled = assess(new.labelled) if new.labelled else None
        labels, ids = Labels(cases=cases, labelled=0), [each.id for each in (everyone, labelled) if each]
        if labelled and new.labelled:
            all_rows = Rows(everyone, watched, new.everyone.test.sample.count)
            labels = labels_of(
                all_rows, Rows(labelled, _watched(new.labelled), new.labelled.test.sample.count)
            )
        report = with_findings(joined(everyone, labelled, labels), _kept_findings(everyone, labelled, labels))
    assert everyone.profile is not None
    recheck = Recheck(
        signed=signed,
        difference=_difference(report.candidate, signed.results),
        outputs=output_shifts(signed.profile, everyone.profile, watched, new.everyone.test.sample.mass),
        groups=group_shifts(signed.profile, everyone.profile),
        labels=labels,
    )
    gates = report.gates if signed.cases is None else (*report.gates, *further_gates(signed, report, labels))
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
    report = with_method(report.model_copy(update=update), "then-and-now")
    findings = recheck_findings(report, recheck, task_for(new.everyone).ranking_metrics)
    # Each gate has been judged with the missing labels in mind. They only keep the whole from passing.
    allowed_for = () if report.verdict == "pass" else (PENDING, UNEVEN)
    return with_passes_withheld(with_findings(report, findings), allowed_for)


def _watched(inputs: Inputs) -> Sequence[Watched]:
    task = task_for(inputs)
    return task.watched(task.model(CANDIDATE))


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
    return NewData(everyone, new.labelled and replace(new.labelled, frozen=signed.results))


def _kept_findings(everyone: Report, labelled: Report | None, labels: Labels) -> Iterator[Finding]:
    yield from (each for each in everyone.findings if each.code in _ABOUT_ALL_CASES)
    if labelled and not is_lopsided(labels):
        yield from (each for each in labelled.findings if each.code not in _ABOUT_ALL_CASES)


def _difference(now: Results, then: Results) -> Results:
    def of_figures(ours: Figures, theirs: Figures) -> Figures:
        metrics = {key: split_key(key)[0] for key in ours if key in theirs}
        return {
            key: Contrast.unpaired(key, ours, theirs).difference
            for key, metric in metrics.items()
            if metric.has_interval and not metric.is_total
        }

    return Results(
        overall=of_figures(now.overall, then.overall),
        at={name: of_figures(figures, then.at[name]) for name, figures in now.at.items() if name in then.at},
        classes={name: _difference(each, then.classes[name]) for name, each in now.classes.items()},
    )
