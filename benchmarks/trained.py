"""Real scikit-learn models, trained on synthetic data. Their answers on a large pool are the truth."""

from dataclasses import dataclass
from functools import cache

from sklearn import datasets, ensemble, linear_model, neural_network

from benchmarks.scenarios import BETA
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.settings.model import Settings

TRAINING_ROWS, POOL_ROWS = 3_000, 100_000
# Each gives a classifier and a regressor.
MODELS = {
    "linear": lambda: (linear_model.LogisticRegression(), linear_model.Ridge()),
    "forest": lambda: (
        ensemble.RandomForestClassifier(50, min_samples_leaf=3, random_state=0),
        ensemble.RandomForestRegressor(30, min_samples_leaf=3, random_state=0),
    ),
    "boosting": lambda: (
        ensemble.HistGradientBoostingClassifier(max_iter=50, random_state=0),
        ensemble.HistGradientBoostingRegressor(max_iter=50, random_state=0),
    ),
    "extra trees": lambda: (
        ensemble.ExtraTreesClassifier(50, min_samples_leaf=3, random_state=0),
        ensemble.ExtraTreesRegressor(30, min_samples_leaf=3, random_state=0),
    ),
    "network": lambda: (
        neural_network.MLPClassifier(
            hidden_layer_sizes=20, alpha=0.1, learning_rate_init=0.01, tol=1e-3, random_state=0
        ),
        neural_network.MLPRegressor(hidden_layer_sizes=20, learning_rate_init=0.01, tol=1e-2, random_state=0),
    ),
}


@dataclass(frozen=True)
class Trained:
    """The champion learnt from other rows, so with the same kind of model the candidate is a retraining."""

    task: str
    model: str
    champion: str
    rows: int
    prevalence: float = 0.0
    """The share of the rarest class."""
    separation: float = 1.0
    """How far apart the classes lie, or how far the signal stands above the noise."""
    design = "trained"

    @property
    def is_large(self):
        return self.rows >= 1000 if self.task == "regression" else self.rows * self.prevalence >= 100

    def draw(self, random):
        return self._inputs(
            _pool(self).take(random.integers(POOL_ROWS, size=self.rows), (CANDIDATE, CHAMPION))
        )

    def population(self):
        return self._inputs(_pool(self))

    def _inputs(self, test):
        own = {"binary": {"thresholds": {"t": 0.3}}, "regression": {"tolerance": 2}}.get(self.task, {})
        return Inputs(Settings(beta=BETA, **own), test, {})


@cache
def _pool(scenario):
    rows, is_regression = 2 * TRAINING_ROWS + POOL_ROWS, scenario.task == "regression"
    classes = {"binary": 2, "multiclass": 3, "regression": 0}[scenario.task]
    if is_regression:
        features, label = datasets.make_friedman1(rows, noise=1 / scenario.separation, random_state=1)
        label += 10
    else:
        shares = [(1 - scenario.prevalence) / (classes - 1)] * (classes - 1)
        features, label = datasets.make_classification(
            rows,
            12,
            n_informative=6,
            n_classes=classes,
            weights=shares,
            class_sep=scenario.separation,
            random_state=1,
        )
    outputs, pool = {}, features[-POOL_ROWS:]
    for part, (name, kind) in enumerate([(CANDIDATE, scenario.model), (CHAMPION, scenario.champion)]):
        learnt = slice(part * TRAINING_ROWS, (part + 1) * TRAINING_ROWS)
        model = MODELS[kind]()[is_regression].fit(features[learnt], label[learnt])
        if is_regression:
            outputs[name] = Output(predicted=model.predict(pool))
        else:
            chances = model.predict_proba(pool).clip(1e-6, 1 - 1e-6)
            outputs[name] = Output(chances[:, 1] if classes == 2 else chances, "probability")
    label = label[-POOL_ROWS:]
    return Predictions(scenario.task, tuple("abc"[:classes]), label == 1 if classes == 2 else label, outputs)


DEVELOPMENT = (
    Trained("binary", "forest", "forest", 3000, 0.1, 1.0),
    Trained("binary", "boosting", "forest", 1000, 0.25, 1.5),
    Trained("binary", "linear", "linear", 2000, 0.1, 1.0),
    Trained("multiclass", "forest", "forest", 1000, 0.15, 1.0),
    Trained("regression", "boosting", "boosting", 1000),
    Trained("regression", "forest", "linear", 1000, separation=3.0),
)
HELD_OUT = (
    Trained("binary", "boosting", "boosting", 4000, 0.05, 0.8),
    Trained("binary", "network", "extra trees", 1000, 0.3, 1.2),
    Trained("binary", "extra trees", "linear", 1500, 0.1, 0.6),
    Trained("multiclass", "network", "boosting", 1200, 0.1, 1.3),
    Trained("regression", "extra trees", "extra trees", 1500, separation=0.5),
    Trained("regression", "network", "forest", 1000, separation=2.0),
)
