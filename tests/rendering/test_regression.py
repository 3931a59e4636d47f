"""What a document says of a predicted number."""

import re

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import html_of, text_of
from tests.rendering.scenarios import regression, regression_table

pytestmark = pytest.mark.xdist_group("rendering")


def page(table, settings=None, section="decision"):
    return text_of(Renderer(reportgen.evaluate(table, settings)).html(), section)


def test_page_one_says_how_far_off_in_the_users_unit_and_which_way():
    table, text = regression_table(), text_of(html_of("regression"), "decision")
    errors = table.p - table.y
    for expected in (
        f"Average error {errors.abs().mean():.2f} <b>kg Better than the current model's",
        f"Predicts too low, on average {-errors.mean():.2f} <b>kg "
        f"Current model: {(table.old - table.y).mean():.2f} too high",
        f"Within 10% of the actual value {(errors.abs() <= table.y / 10).mean():.1%} of cases",
        f"would be off by {(table.y - table.y.median()).abs().mean():.2f} <b>kg",
        f"worst 1% of cases, the model is off by {errors.abs().nlargest(31)[-2:].mean():.2f} <b>kg or more",
        "The predicted ranges promise too much",
    ):
        assert expected in text


@pytest.mark.parametrize(
    ("shift", "says"), [(1, "Predicts too high, on average 1.00"), (0, "Not clearly high or low 0.00")]
)
def test_a_lean_is_named_only_when_it_is_clear(shift, says):
    label = np.arange(200) + 0.5
    assert says in page(pd.DataFrame({"y": label, "pred": label + shift + np.tile([-2, 2], 100)}))


@pytest.mark.parametrize(
    ("scale", "error", "limit"),
    [(1e4, r"2\d,\d{3}", "30,000"), (2.0**-50, r"0\.0{14}2\d\d", r"0\.0{14}266"), (1e9, r"2\.\d+B", "3,0")],
)
def test_figures_keep_their_digits_in_any_unit(scale, error, limit):
    text = page(*regression(scale))
    assert re.search(rf"Average error ({error}) <b>kg", text)
    assert re.search(f"Must be at most {limit}", text)
    assert "no change" not in text


def test_one_wild_prediction_neither_breaks_the_page_nor_rounds_the_rest_to_zero():
    label = np.arange(100) + 0.5
    text = page(pd.DataFrame({"y": label, "pred": [*label[:-1] + 0.4, 1e32]}))
    assert "Average error 1.00e+30" in text
    assert "Half are within 0.4" in text


def test_a_change_in_bias_is_not_read_as_better_or_worse():
    assert "Bias" not in text_of(html_of("regression"), "champion")


def test_an_undefined_figure_is_given_with_its_reason():
    text = text_of(html_of("one number"), "further")
    assert "(MAPE) cannot be measured, because an actual value is zero." in text
    assert "R² cannot be measured, because the actual value never varies." in text


def test_the_document_does_not_grow_with_the_rows():
    small, large = (
        len(Renderer(reportgen.evaluate(regression_table(rows), label="y", predicted="p")).html())
        for rows in (10_000, 300_000)
    )
    assert large < 1.2 * small


def dated(error, days=200, each_day=1):
    """A synthetic random walk, whose predictions run 9 too high from its 51st to its 60th row."""
    random, rows = np.random.default_rng(1), days * each_day
    actual = 100 + np.cumsum(random.normal(size=rows))
    predicted = actual + error * np.resize([1, -1], rows) + 9 * (np.arange(rows) // 10 == 5)
    when = pd.date_range("2025-01-01", periods=days).repeat(each_day)
    return pd.DataFrame({"when": when, "y": actual, "pred": predicted})


DATED = {"data": {"date": "when"}}


def test_page_one_sets_one_series_against_its_last_value_and_not_a_fixed_guess():
    table = dated(3)
    ours, theirs = (table.pred - table.y).abs()[1:].mean(), table.y.diff().abs().mean()
    text = page(table, DATED)
    assert f"the model is off by {ours:.2f} on average. Repeating the last actual value" in text
    assert f"would be off by {theirs:.2f}." in text
    assert f"The model's error is {ours / theirs:.1f} times as large." in text
    assert f"Its average error is {ours:.2f}, against {theirs:.2f}. Repeating needs the last actual" in text
    assert "fixed guess (" not in text
    assert "predicting the median" not in text


def test_a_fixed_guess_stays_on_page_one_if_it_is_the_harder_to_beat():
    noise = np.random.default_rng(1).normal(size=200)
    text = page(dated(0).assign(y=noise, pred=noise / 2), DATED)
    assert "Repeating the last actual value" in text
    assert "the best fixed guess" in text


def test_the_chart_over_time_names_the_widest_gap():
    text = page(dated(1, days=20, each_day=10), DATED, "forecast")
    assert "At their furthest, predictions ran 9.00 too high (6 January 2025)" in text
    assert "Repeating" not in text


def test_a_short_series_has_the_comparison_and_no_chart():
    text = page(dated(0.1, days=24), DATED, "forecast")
    assert "The model is clearly closer than repeating the last value" in text
    assert "Each point" not in text
