"""What falls between one threshold and the next, such as block, review and pass."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from reportgen.errors import quoted, suggestion
from reportgen.evaluation.binary.metrics import measure
from reportgen.evaluation.binary.rows import BinaryModel
from reportgen.evaluation.binary.thresholds import Wanted
from reportgen.report.figures import Estimate, Results
from reportgen.report.model import Band
from reportgen.settings.criteria import BAND, BAND_METRICS, GateSettings, Rule
from reportgen.settings.model import Settings


def bands_of(model: BinaryModel, names: Sequence[str]) -> Iterator[Band]:
    if any(model.cutoffs[name] is None for name in names[:-1]):
        undefined = dict.fromkeys(["rows", "positives", *BAND_METRICS], Estimate(note="no-threshold"))
        yield from (Band(name=name, figures=undefined, as_flags=Results(overall=undefined)) for name in names)
        return
    for name in names:
        alone = model.in_band(name, names)
        (results,), rows = measure([alone], beta=1.0), alone.rows
        inside = rows.flags(None)
        figures = {
            "rows": Estimate(float(rows.sample.cases(inside))),
            "positives": Estimate(float(rows.sample.cases(inside & rows.label))),
            **{key: results.overall[BAND_METRICS[key]] for key in ("prevalence", "flag_rate", "recall")},
        }
        yield Band(name=name, figures=figures, as_flags=results)


def band_problems(settings: Settings, wanted: Wanted) -> Iterator[str]:
    if not (bands := settings.bands):
        return
    if len(bands) < 2 or len(set(bands)) < len(bands) or bands[-1] in wanted:
        yield "bands: list each threshold once, strictest first, and end with a name for the rest."
    if BAND in settings.slices:
        yield f"slices.{BAND}: the bands go by this name. Give the slice another."
    for name in bands[:-1]:
        if name not in wanted:
            yield f"bands: no threshold {quoted(name)}. {suggestion(name, wanted)}"
    fixed = [
        (name, ask)
        for name in bands[:-1]
        if (ask := wanted.get(name)) is not None and not isinstance(ask, Rule)
    ]
    for (first, stricter), (second, looser) in pairwise(fixed):
        if stricter == looser or (stricter < looser) != settings.flags_low_scores():
            yield f"bands: {quoted(first)} is no stricter than {quoted(second)}. List the strictest first."


def band_gate_problems(gate: GateSettings, bands: Sequence[str]) -> Iterator[str]:
    if gate.metric not in BAND_METRICS:
        yield (
            f".metric: a band has no {gate.metric}. Use prevalence, flag_rate for its share of all cases, or "
            "recall for its share of the positives."
        )
    if gate.limit[0] not in ("at_least", "at_most") or gate.threshold is not None:
        yield ": a gate on bands takes at_least or at_most, and no threshold."
    if gate.group not in (None, *bands):
        yield f".group: no band {quoted(gate.group)}. {suggestion(gate.group or '', bands)}"
