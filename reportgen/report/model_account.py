"""What MLflow recorded about a model and its training. Nothing here was measured, and no gate reads it."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BeforeValidator

from reportgen.report.figures import Part
from reportgen.report.picture import StoredPicture

NOT_SET = "None"
"""What autolog records for a parameter that was left to the library."""

LARGEST_VALUE = 1e100
"""A logged value beyond this counts as no number. MLflow stores infinity as the largest float."""

# JSON in a logged file can spell half of a character, which could not be written into `report.json`.
_NameFromFile = Annotated[str, BeforeValidator(lambda name: name[:300].encode(errors="replace").decode())]
Unread = Literal["model", "champion", "description", "files", "curves", "trials", "importances", "pictures"]
SeriesRole = Literal["training", "validation", "other"]
PictureKind = Literal["importance", "shap", "dependence"]


class ModelInput(Part):
    name: _NameFromFile
    """The name is empty for an array or a column that is known only by its position."""
    type: str
    """MLflow's name for the type, such as `double`, or for an array its type and shape."""


class LoggedDataset(Part):
    """A data set that the run named with `log_input`, as autolog does."""

    name: str
    use: str = ""
    """MLflow's context, such as `train` or `eval`."""
    rows: int | None = None
    columns: int | None = None
    source: _NameFromFile = ""
    """The name of its file or table, without folders or a server."""
    digest: str = ""
    """MLflow's digest, which covers at most the first 10,000 rows."""

    @property
    def is_training(self) -> bool:
        return "train" in (self.use or self.name).casefold()


class Build(Part):
    """What a model is and what went into it. Whatever was not logged is empty."""

    flavour: str = ""
    estimator: str = ""
    components: tuple[str, ...] = ()
    """The classes within a pipeline or a search."""
    libraries: dict[str, str] = {}
    """The versions of Python and of each pinned requirement."""
    inputs: tuple[ModelInput, ...] = ()
    datasets: tuple[LoggedDataset, ...] = ()
    trained_on: date | None = None
    commit: str = ""
    parameters: dict[str, str] = {}


class Series(Part):
    """The history of a metric on one data set."""

    name: str
    """The part of the metric's name that names the data set, such as `validation_0`."""
    role: SeriesRole
    steps: tuple[int, ...]
    values: tuple[float | None, ...]
    """A long history is thinned, but keeps its ends, its lowest and its highest value."""
    is_sampled: bool = False
    """Whether the server gave only a sample of the steps, which may miss the lowest and the highest."""


class LearningCurve(Part):
    metric: str
    better: Literal["higher", "lower"] | None
    """The direction, as far as the metric's name tells it."""
    series: tuple[Series, ...]
    early_stopping: bool = False


class Importances(Part):
    file: str
    largest: tuple[tuple[_NameFromFile, float], ...]
    """The inputs with the largest values, by size."""
    count: int
    """How many inputs the file lists."""
    total: float | None
    """The sum of all the values, or null if any is negative, as shares then mean nothing."""


class LoggedPicture(Part):
    file: str
    kind: PictureKind
    picture: StoredPicture


class Trial(Part):
    score: float
    parameters: dict[str, str]
    """Those that differ between trials."""


class Tuning(Part):
    tried: int
    may_be_more: bool = False
    metric: str = ""
    best: tuple[Trial, ...] = ()
    """The best trials, the best first. There are none if no metric's name says which way is better."""


class ModelAccount(Part):
    """The account as MLflow gave it on the day of the report. It has no part in the report's id."""

    build: Build
    description: tuple[str, ...] = ()
    """The paragraphs of the registered model's description, as plain text."""
    version_description: tuple[str, ...] = ()
    curves: tuple[LearningCurve, ...] = ()
    importances: Importances | None = None
    pictures: tuple[LoggedPicture, ...] = ()
    tuning: Tuning | None = None
    champion: Build | None = None
    """The champion's build, if it comes from another run."""
    changed_parameters: tuple[str, ...] = ()
    """The parameters in which the two differ. An excerpt's values cannot tell, as it withholds some."""
    changes_withheld: int = 0
    """In an excerpt, how many further parameters differ."""
    shares_its_run: bool = False
    """Whether the run logged several models, so that what it recorded may be about another."""
    can_be_scored: bool = False
    """Whether a run without predictions has a model and a test set, so that `--predict` could make them."""
    unread: tuple[Unread, ...] = ()
    """What could not be read, or was too large."""
