"""How far a ranking metric can be from the truth when scores were rounded down to a grid."""

from types import MappingProxyType

import numpy as np

from reportgen.stats.metric import Tally


def _roc_auc_error(tally: Tally) -> float:
    """Pairs that share a bin count half, and could count anything from 0 to 1."""
    return float(np.sum(tally.positive * tally.negative) / tally.positive.sum() / tally.negative.sum() / 2)


def _average_precision_error(tally: Tally) -> float:
    """A bin's positives could all come before its negatives, or one by one after them."""
    caught, flagged = np.cumsum(tally.positive), np.cumsum(tally.positive + tally.negative)
    counted = caught / flagged
    at_best = caught / (flagged - tally.negative)
    at_worst = np.nan_to_num((caught - tally.positive) / (flagged - tally.positive), nan=1.0)
    gaps = (at_best - counted, counted - at_worst)
    return float(max(np.nansum(tally.positive * gap) for gap in gaps) / caught[-1])


def _ks_error(tally: Tally) -> float:
    """The gap could peak inside a bin, if its positives all came first."""
    return float(np.minimum(*(side / side.sum() for side in tally)).max())


GRID_ERRORS = MappingProxyType(
    {"roc_auc": _roc_auc_error, "average_precision": _average_precision_error, "ks": _ks_error}
)
