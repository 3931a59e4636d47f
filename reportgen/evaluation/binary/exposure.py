"""How far one figure of a binary model could be off through failures that the sample missed."""

from functools import reduce

from reportgen.evaluation.binary.calibration_figures import CALIBRATION_KEYS, Calibrated
from reportgen.evaluation.binary.differences import shared_odds
from reportgen.evaluation.binary.losses import losses
from reportgen.evaluation.binary.rows import PREDICTED, BinaryModel
from reportgen.stats.catalogue import METRICS
from reportgen.stats.cell_intervals import exposure_of_cells
from reportgen.stats.exposure import Exposure
from reportgen.stats.means import Amounts, exposure_of_mean
from reportgen.stats.metric import Loss, OfCounts, OfRanking, Rate
from reportgen.stats.population import Spread
from reportgen.stats.ranking_intervals import Ranked


def binary_exposure(key: str, threshold: str | None, models: list[BinaryModel], beta: float) -> Exposure:
    """Of one model, or of the first less the second. The last one's rows say what an unseen case weighs."""
    metric, rows = METRICS[key], models[-1].rows
    population, name = rows.population, threshold or PREDICTED
    if key in CALIBRATION_KEYS:
        return Calibrated(rows.unrounded()).exposure(key)
    if key == "gini":
        return _scaled(binary_exposure("roc_auc", None, models, beta), 2.0, -1.0 if len(models) == 1 else 0.0)
    if isinstance(metric, OfRanking):
        ours, *theirs = (Ranked(metric, model.rows.ranking, population) for model in models)
        return ours.exposure(next(iter(theirs), None))
    if isinstance(metric, Loss):
        return exposure_of_mean(
            reduce(Amounts.minus, [losses(metric, one.rows) for one in models]), population
        )
    if not metric.at_threshold:
        assert isinstance(metric, Rate)
        return exposure_of_cells(metric, [rows.label], population, beta, rows.odds(None))
    flags = [each for model in models if (each := model.flags(name)) is not None]
    if isinstance(metric, Rate | OfCounts):
        return exposure_of_cells(metric, flags, population, beta, shared_odds(models[0], models[-1], name))
    per_case = exposure_of_mean(reduce(Amounts.minus, map(rows.costs_incurred, flags)), population)
    return _scaled(per_case, population.mass if metric.is_total else 1.0)


def _scaled(exposure: Exposure, scale: float, shift: float = 0.0) -> Exposure:
    value, lowest, highest = (scale * end + shift for end in exposure[:3])
    variance, skew = exposure.spread
    return Exposure(value, lowest, highest, Spread(variance * scale**2, skew * scale))
