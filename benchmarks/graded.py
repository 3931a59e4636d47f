"""Synthetic graded answers, from a judge whose errors and a model whose true pass rate are known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from benchmarks.scenarios import TRUTH_ROWS, chance_of_being_kept, clusters_of, in_time, inputs_of
from reportgen.predictions import CANDIDATE, CHAMPION, Output, Predictions, amounts_of, persons_key
from reportgen.settings.grades import registry_of
from reportgen.settings.model import Settings
from reportgen.stats.sample import Sample

SETTINGS = Settings.model_validate(
    {
        "data": {"grades": ["right", "rating", "relevance"], "checked_by": {"right": "person"}},
        "metrics": {
            "right": {"better": "higher", "unit": "share"},
            "rating": {"better": "higher", "range": [1, 5]},
            "relevance": {"better": "higher"},
        },
    }
)
METRICS = registry_of(SETTINGS)


@dataclass(frozen=True)
class Graded:
    """A check that a person has checked in part, a rating and a skewed score. The champion is the better."""

    design: str
    rows: int
    checked: float
    """The share of the cases that a person grades."""
    right: float
    """The share of answers that a person would pass."""
    lenient: float
    """The chance that the judge passes a wrong answer."""
    strict: float
    """The chance that the judge fails a right answer."""
    is_near_copy: bool = False
    """Whether the model gives the champion's answers, but for 1% that are wrong."""
    ungraded: float = 0.0
    """The share of the wrong answers on which the judge gives no grade."""

    @property
    def is_large(self):
        return self.rows * self.checked * (1 - self.right) >= 50

    def draw(self, random):
        cluster, _, shared = clusters_of(self.design, random, self.rows, 0)
        noise = in_time(self.design, random.standard_normal((5, self.rows)))
        if cluster is not None:
            common = random.standard_normal((5, cluster.max() + 1))[:, cluster]
            noise = (1 - shared) ** 0.5 * noise + shared**0.5 * common
        ours, theirs = noise[0], 0.8 * noise[0] + 0.6 * noise[1] + 0.15
        luck = special.ndtr([noise[2], 0.5 * noise[2] + 0.75**0.5 * noise[3]])
        if self.is_near_copy:
            ours, theirs, luck = ours - 9 * (random.random(self.rows) < 0.01), ours, luck[[0, 0]]
        chance = chance_of_being_kept(self.design, random, ours < -1, -1 - ours, -1 - theirs)
        kept = np.ones(self.rows, bool) if chance is None else random.random(self.rows) < chance
        is_checked = random.random(self.rows) < self.checked
        outputs = {
            name: Output(amounts=self._grades(merit, own, noise[4], is_checked)[kept])
            for name, merit, own in zip((CANDIDATE, CHAMPION), (ours, theirs), luck, strict=True)
        }
        sample = Sample(weight=None if chance is None else 1 / chance[kept], cluster=cluster)
        test = Predictions("graded", (), np.zeros(kept.sum(), bool), outputs, sample)
        return replace(inputs_of(self.design, SETTINGS, test), metrics=METRICS)

    def _grades(self, merit, luck, taste, is_checked):
        is_right = merit > -special.ndtri(self.right)
        judged = np.where(is_right, luck > self.strict, luck < self.lenient) * 1.0
        columns = {
            "right": np.where(~is_right & (luck > 1 - self.ungraded), np.nan, judged),
            persons_key("right"): np.where(is_checked, is_right, np.nan),
            "rating": np.clip(np.round(4.2 + 0.6 * merit + 0.5 * taste), 1, 5),
            "relevance": special.ndtr(1.2 + merit),
        }
        return amounts_of(columns)

    def population(self):
        whole = replace(self, design="plain", rows=TRUTH_ROWS, checked=1.0, ungraded=0.0)
        return whole.draw(np.random.default_rng(0))


DEVELOPMENT = (
    Graded("plain", 2000, 0.15, 0.8, 0.4, 0.05),
    Graded("plain", 300, 0.1, 0.9, 0.3, 0.01),
    Graded("plain", 3000, 0.02, 0.9, 0.15, 0.0),
    Graded("plain", 1000, 0.2, 0.85, 0.6, 0.02, is_near_copy=True),
    Graded("small clusters", 1500, 0.25, 0.8, 0.3, 0.05),
    Graded("lognormal weights", 5000, 0.3, 0.75, 0.3, 0.1),
)
"""Looked at while the methods were chosen."""

HELD_OUT = (
    Graded("plain", 5000, 0.08, 0.7, 0.2, 0.15),
    Graded("plain", 800, 0.9, 0.9, 0.7, 0.02),
    Graded("plain", 4000, 0.025, 0.97, 0.8, 0.001),
    Graded("plain", 1500, 0.3, 0.85, 0.25, 0.03, ungraded=0.2),
    Graded("uneven clusters", 2000, 0.1, 0.9, 0.5, 0.02, is_near_copy=True),
    Graded("two regions", 4000, 0.3, 0.8, 0.35, 0.05),
    Graded("streaks", 2000, 0.2, 0.8, 0.3, 0.05),
)
"""Run only to report."""
