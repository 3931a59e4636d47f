"""Words for what MLflow recorded about a model."""

from collections.abc import Collection, Sequence

from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.model_account import NOT_SET, Build, LoggedDataset, ModelInput
from reportgen.resources import translatable as _

# These are the libraries that bear most on a model's answers, in the order in which they are listed.
_LIBRARIES = {
    "xgboost": "XGBoost",
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "transformers": "Transformers",
    "torch": "PyTorch",
    "keras": "Keras",
    "tensorflow": "TensorFlow",
    "pyspark": "PySpark",
    "statsmodels": "statsmodels",
    "scikit-learn": "scikit-learn",
    "python": "Python",
    "numpy": "NumPy",
    "pandas": "pandas",
    "scipy": "SciPy",
}
_LIBRARY_OF_FLAVOUR = {
    "sklearn": "scikit-learn",
    "pytorch": "torch",
    "spark": "pyspark",
    "python_function": "python",
}
_USES = {
    "train": _("Training"),
    "val": _("Validation"),
    "eval": _("Evaluation"),
    "test": _("Testing"),
}


def library_name(name: str) -> str:
    return _LIBRARIES.get(name, short_name(name, 32))


def main_libraries(names: Collection[str]) -> list[str]:
    """Return the names with the best known first."""
    return [*(name for name in _LIBRARIES if name in names), *sorted({*names} - _LIBRARIES.keys())]


def kind_of_model(build: Build, words: Wording) -> str:
    library = library_name(_LIBRARY_OF_FLAVOUR.get(build.flavour, build.flavour))
    kind = short_name(build.estimator)
    if build.components:
        kind = words.say("{whole} of {parts}", whole=kind, parts=words.language.listed(build.components))
    if kind and library:
        return words.say("{kind} ({library})", kind=kind, library=library)
    return kind or (library and words.say("A {library} model", library=library))


def input_name(one: ModelInput, words: Wording) -> str:
    if "," not in one.type:
        return short_name(one.name, 36) or one.type
    return f"{short_name(one.name, 36) or words.say('An array')} ({one.type})"


def dataset_use(dataset: LoggedDataset, words: Wording) -> str:
    use = "train" if dataset.is_training else dataset.use
    known = next((words.say(text) for start, text in _USES.items() if use.startswith(start)), "")
    return known or short_name(use, 28) or words.say("Not stated")


def dataset_size(dataset: LoggedDataset, words: Wording) -> str:
    if dataset.rows is None:
        return UNDEFINED
    if dataset.columns is None:
        return words.say("{rows:count} rows", rows=dataset.rows)
    return words.say("{rows:count} rows, {columns:count} columns", rows=dataset.rows, columns=dataset.columns)


def parameter_value(value: str, words: Wording, width: int) -> str:
    return words.say("not set") if value == NOT_SET else shortened(value, width)


def logged_number(value: float, words: Wording) -> str:
    return words.count(value) if abs(value) >= 1000 else words.score(value)


def some_of(names: Sequence[str], most: int, words: Wording) -> str:
    """List the first few names, and say how many more there are."""
    listed = words.say(", ").join(names[:most])
    more = len(names[most:])
    return words.say("{names} and {more:count} more", names=listed, more=more) if more else listed
