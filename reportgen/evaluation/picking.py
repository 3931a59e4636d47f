"""How much more evidence it takes when a model was picked from several, on these very rows."""

import numpy as np

from reportgen.predictions import Predictions
from reportgen.stats.population import Population
from reportgen.stats.selection import stretch_for


def stretch_on(test: Predictions, looks: int) -> float:
    """With few clusters, Student's tail makes it larger."""
    is_yes_or_no = test.label.dtype == np.bool_ and test.label.ndim == 1
    strata = test.label if is_yes_or_no else np.zeros(len(test.label), np.bool_)
    with np.errstate(all="ignore"):
        return stretch_for(looks, float(Population(strata, test.sample).freedom.min()))
