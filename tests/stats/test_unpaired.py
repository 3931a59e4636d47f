import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint
from statsmodels.stats.rates import confint_poisson, confint_poisson_2indep

from reportgen.report.figures import Contrast, Estimate
from reportgen.stats.metrics.registry import SHIPPED


def share(hits, cases):
    return {"fpr": Estimate(hits / cases, *proportion_confint(hits, cases, method="wilson"))}


def ends(estimate):
    return estimate.low, estimate.high


@pytest.mark.parametrize("counts", [(56, 70, 48, 80), (9, 10, 3, 10), (5, 56, 0, 29), (0, 10, 0, 20)])
def test_a_difference_of_shares_is_newcombes(counts):
    found = Contrast.unpaired(SHIPPED["fpr"], share(*counts[:2]), share(*counts[2:]))
    assert ends(found.difference) == pytest.approx(confint_proportions_2indep(*counts, method="newcomb"))


@pytest.mark.parametrize("counts", [(60, 514, 30, 543), (7, 34, 1, 34), (1, 900, 40, 100)])
def test_a_ratio_is_donner_and_zous(counts):
    sides = [
        {"log_loss": Estimate(events / time, *confint_poisson(events, time, method="score"))}
        for events, time in (counts[:2], counts[2:])
    ]
    expected = confint_poisson_2indep(*counts, method="mover", compare="ratio", method_mover="score")
    assert ends(Contrast.unpaired(SHIPPED["log_loss"], *sides).ratio) == pytest.approx(expected)


def test_zeros_and_undefined_sides():
    none, some = {"fpr": Estimate(0.0, 0.0, 0.07)}, share(20, 50)
    found = Contrast.unpaired(SHIPPED["fpr"], none, some)
    assert found.reading == "better"
    assert found.ratio.value == found.ratio.low == 0 < found.ratio.high < 1
    assert Contrast.unpaired(SHIPPED["fpr"], some, none).ratio == Estimate(note="no-ratio")
    lacking = {"fpr": Estimate(note="no-negatives")}
    assert Contrast.unpaired(SHIPPED["fpr"], some, lacking).difference == Estimate(note="no-negatives")


def test_a_count_has_no_interval_and_a_signed_metric_no_ratio():
    assert Contrast.unpaired(SHIPPED["tp"], {"tp": Estimate(6.0)}, {"tp": Estimate(2.0)})[4:] == (
        Estimate(4),
        Estimate(3),
    )
    signed = {"mcc": Estimate(0.2, -0.1, 0.4)}
    assert Contrast.unpaired(SHIPPED["mcc"], signed, signed).ratio == Estimate()
