"""The definitions of a team's own metrics: what a formula may hold, and what names a function."""

from functools import partial

import numpy as np
import pytest

from reportgen.errors import ReportgenError
from reportgen.settings.formula import Formula
from reportgen.settings.functions import identity_of
from reportgen.settings.load import load_settings
from reportgen.stats.metrics.metric_kinds import Counts

PROFIT = {"formula": "(200 * tp - 10 * fp) / rows", "better": "higher"}


def refusal(settings):
    with pytest.raises(ReportgenError) as raised:
        load_settings(settings, {})
    return str(raised.value)


@pytest.mark.parametrize(
    ("written", "value", "is_total"),
    [
        ("(200*tp - 10*fp)\n / rows", (6000 - 110) / 100, False),
        ("sqrt(tp / positives * tn / negatives)", (30 / 37 * 52 / 63) ** 0.5, False),
        ("log(tp * tn / (fp * fn))", np.log(30 * 52 / 77), False),
        ("-2 ** 2 * flagged * rows ** -1", -4 * 0.41, False),
        ("10 ** 20 * tp / rows", 3e19, False),
        ("200 * tp - 10 * fp", 5890, True),
        ("(200 * tp - 500) / rows", 55, True),
    ],
)
def test_a_formula_is_ordinary_arithmetic_and_knows_whether_it_is_a_total(written, value, is_total):
    formula = Formula(written)
    assert formula(Counts(*np.array([30.0, 11, 7, 52]))) == pytest.approx(value)
    assert formula.is_total == is_total


@pytest.mark.parametrize(
    ("written", "says"),
    [
        *(
            (each, "is not arithmetic")
            for each in (
                "tp.real",
                "len(fp)",
                "tp ^ 2",
                "tp > 1",
                "[tp][0]",
                "'a' * tp",
                "True * tp",
                "1j * tp",
            )
        ),
        ("sqrt(tp, fp)", "is not arithmetic"),
        ("tp # all\n / rows", "is not arithmetic"),
        *(
            (each, "cannot be read")
            for each in ("", "tp +", "x = tp", "tp; fp", "(" * 240 + "tp" + ")" * 240)
        ),
        ("TP / rows", 'Did you mean "tp"'),
        ("tp + " * 200 + "tp", "the limit is 500"),
        ("-" * 400 + "tp", "over 50 operations"),
        ("tp * 9 ** 9 ** 9 ** 9", "too large"),
        ("tp * " + "9" * 400, "too large"),
        ("sqrt(tp - fp)", "no value"),
        ("tp / (fp - fn)", 'divides by "fp - fn"'),
        ("tp * (fp - fn) ** -1", 'divides by "fp - fn"'),
        ("tp / 0", 'divides by "0.0"'),
        ("rows / rows", "the same value"),
    ],
)
def test_anything_else_is_refused_in_one_message(written, says):
    gates = {"pays": {"metric": "odd", "at_least": 1}}
    said = refusal({"metrics": {"odd": {"formula": written}}, "gates": gates})
    assert said.startswith("metrics.odd.formula: ")
    assert says in said


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        *(
            ({"metrics": {key: PROFIT}}, f"metrics.{key}: another")
            for key in ("recall", "Recall", "labelled")
        ),
        ({"metrics": {"recall_gap": PROFIT}}, "metrics.recall_gap: metrics.csv adds _gap"),
        ({"metrics": {"a b": PROFIT}}, "letters, digits and underscores"),
        ({"metrics": {f"m{n}": PROFIT for n in range(21)}}, "at most 20"),
        ({"metrics": {"m": PROFIT | {"mean_of": "ms"}}}, "both formula and mean_of"),
        ({"metrics": {"m": {"function": "math.sqrt"}}}, "runs no code that settings name"),
        ({"metrics": {"m": {"mean_of": "ms", "range": [5, 1]}}}, "does not rise"),
        ({"metrics": {"m": {"mean_of": "ms", "range": [5]}}}, "metrics.m.range: found a list of 1. Give the"),
        ({"metrics": {"m": PROFIT | {"label": "a\x07"}}}, "Give plain text"),
        ({"metrics": {"m": PROFIT | {"label": "a" * 61}}}, "at most 60 characters"),
        (
            {"metrics": {"m": {"mean_of": "ms"}}, "thresholds": {"t": {"best": "m"}}},
            "the same at every threshold",
        ),
        (
            {"metrics": {"m": {"formula": "tp / rows"}}, "thresholds": {"t": {"best": "m"}}},
            "metrics.m.better",
        ),
        (
            {"metrics": {"m": PROFIT | {"formula": "tp - fp"}}, "thresholds": {"t": {"at_least": {"m": 5}}}},
            "grows with the number of cases",
        ),
        (
            {
                "metrics": {"m": {"mean_of": "ok", "unit": "share"}},
                "gates": {"g": {"metric": "m", "at_most": 5}},
            },
            "Write 80% as 0.8",
        ),
    ],
)
def test_a_definition_or_a_use_that_cannot_work_is_refused(settings, says):
    assert says in refusal(settings)


def test_the_identity_of_a_function_follows_its_code_and_the_values_that_it_uses():
    def paying(amount):
        return lambda y_true, y_pred: amount * np.mean(y_true * y_pred)

    def priced(y_true, y_pred, amount=1):
        return amount * np.mean(y_true * y_pred)

    class Priced:
        def __init__(self, amount):
            self.amount = amount

        def __call__(self, y_true, y_pred):
            return self.amount

    for make in (paying, Priced, lambda amount: partial(priced, amount=amount)):
        assert identity_of(make(2)) == identity_of(make(2)) != identity_of(make(3))
    assert identity_of(lambda y, p: y + p) != identity_of(lambda y, p: y - p)
    assert identity_of(priced).startswith("priced(y_true, y_pred) ")
