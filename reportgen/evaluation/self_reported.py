"""The Report on a model whose run holds figures, and no predictions to check them by."""

from hashlib import sha256

from reportgen.evaluation.gate_judging import as_asked, verdict_of
from reportgen.evaluation.provenance import created_now, hashed, identifying, own_content, software_versions
from reportgen.findings import about_data
from reportgen.predictions import Claims
from reportgen.report.figures import Estimate, Results
from reportgen.report.methods import METHODS
from reportgen.report.model import Data, Report
from reportgen.report.own_metrics import described
from reportgen.settings.grades import registry_of

_UNMEASURED = {"estimate": Estimate(note="self-reported"), "note": "self-reported"}


def self_reported(claims: Claims) -> Report:
    settings, run, metrics = claims.settings, claims.origin.run, registry_of(claims.settings)
    gates = tuple(
        as_asked(name, gate, settings, None, metrics).model_copy(update=_UNMEASURED)
        for name, gate in settings.gates.items()
    )
    stated = run and (run.id, run.metrics, run.parameters)
    return Report(
        id=hashed(sha256(), (stated, identifying(settings), own_content(claims))).hexdigest()[:12],
        verdict=verdict_of(gates),
        gates=gates,
        findings=(about_data.SELF_REPORTED(),),
        created=created_now(),
        settings=settings,
        data=Data(
            task=None, classes=(), scale=None, sha256="", cases_sha256="", origins={"model": claims.origin}
        ),
        thresholds=(),
        operating=None,
        own_metrics=described(metrics),
        candidate=Results(overall={}),
        baselines={},
        methods=(METHODS["self-reported"],),
        method_codes=("self-reported",),
        versions=software_versions(),
        logo=claims.logo,
        sections=claims.sections,
    )
