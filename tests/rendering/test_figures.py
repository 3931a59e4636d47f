"""No figure on the page misleads through rounding."""

import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.language import Language
from reportgen.rendering.palette import palette
from reportgen.rendering.tasks import wording
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.scaled_counts import scaled
from reportgen.report.figures import Estimate
from reportgen.report.gates import Gate
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")


@pytest.fixture(scope="module")
def words():
    return wording(report_of("pass"), Language())


def numbers_in(text):
    return [
        Fraction(found.replace("−", "-").replace(",", "")) for found in re.findall(r"−?\d[\d,]*\.?\d*", text)
    ]


def gate(metric, requirement, limit, estimate):
    return Gate(
        name="g",
        status="pass",
        metric=metric,
        requirement=requirement,
        limit=limit,
        basis="interval",
        blocking=True,
        estimate=estimate,
    )


@settings(max_examples=300)
@given(
    metric=st.sampled_from(["recall", "average_precision", "lift", "cost"]),
    limit=st.sampled_from([0.0003, 0.00125, 0.55, 0.5505, 0.8, 0.9995]),
    gap=st.sampled_from([0, 1, -1, 4, -4, 5, -5, 6, -6]),
    size=st.integers(5, 9),
)
def test_a_gates_figures_stay_on_their_side_of_the_limit(words, metric, limit, gap, size):
    scale = {"lift": 100, "cost": 10**8}.get(metric, 1)
    limit = round(limit * scale, 6)
    value = limit + gap * scale / 10**size
    text = gate_text(gate(metric, "at_least", limit, Estimate(value, value, value)), words)
    (shown_limit,) = numbers_in(text.requirement)
    for shown in numbers_in(f"{text.result} {text.interval}"):
        assert (shown > shown_limit, shown < shown_limit) == (gap > 0, gap < 0)


def test_a_difference_near_its_limit_gains_digits_and_reads_as_worse(words):
    text = gate_text(gate("recall", "max_worsening", 0.01, Estimate(-0.004, -0.01002, 0.002)), words)
    assert (text.plain_result, text.interval) == ("0.400 pts worse", "−1.002 to +0.200 pts")
    assert (
        gate_text(gate("brier", "max_worsening", 0.01, Estimate(-0.004, -0.006, 0.0)), words).plain_result
        == "0.004 better"
    )


@settings(max_examples=200)
@given(
    counts=st.lists(
        st.integers(0, 10**8) | st.integers(0, 3) | st.floats(1e-3, 10), min_size=4, max_size=4
    ).filter(any),
    base=st.sampled_from([1, 100, 10_000]),
)
def test_page_one_counts_add_up_and_hide_nothing(counts, base):
    outcome = scaled([[counts[:2], counts[2:]]], base)
    shown = [numbers_in(Language().number(count, outcome.decimals))[0] for count in outcome.models[0]]
    assert sum(shown) == base
    for count, figure in zip(counts, shown, strict=True):
        assert bool(figure) == bool(count)
        assert abs(figure - count / sum(counts) * base) <= 1.001 / 10**outcome.decimals


def test_only_what_is_perfect_or_nothing_reads_so(words):
    assert [words.figure("recall", value) for value in (0, 0.00004, 0.99996, 1)] == [
        "0.0%",
        "0.004%",
        "99.996%",
        "100.0%",
    ]
    assert words.figure("roc_auc", 0.99996) == "0.99996"
    assert words.count(0.004) == "0.0040"
    assert words.score(0.999996) == "0.999996"
    assert words.difference("brier", -0.00004) == "−0.00004"


def test_a_pale_accent_is_darkened_and_a_dark_one_kept():
    assert palette("#1F4E79").accent == "#1f4e79"
    red, green, blue = bytes.fromhex(palette("#ff0").accent[1:])
    assert (red, blue) == (green, 0)
    assert red < 128
