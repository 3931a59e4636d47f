"""The names that `report.omit` takes. docs/own-sections.md says what each one is."""

from reportgen.errors import quoted, suggestion

SECTIONS = (
    *("datasets", "folds", "errors", "thresholds", "abstaining", "forecast", "ranges", "champion", "slices"),
    *("calibration", "further", "audit", "glossary", "parameters", "shifts", "changes"),
    *("model", "model_changes", "own_measures", "judge"),
)
EXHIBITS = (
    *("confusion_matrix", "rates", "precision_recall", "roc", "decision_curve", "score_bands"),
    *("threshold_table", "trade_off", "cost_curve", "gains", "explorer", "exact_thresholds", "bands"),
    *("projection", "changed_decisions", "label_scatter", "coverage", "predicted_actual", "error_by_size"),
    *("bias_over_time", "forecast_chart", "tails", "baselines", "reliability", "observed_expected"),
    *("trend", "group_gaps", "segments", "dataset_chart", "score_spread", "fold_chart", "parameter_chart"),
    *("learning_curve", "importances"),
)
ALWAYS_SHOWN = (
    *("decision", "verdict", "criteria", "findings", "warnings", "signatures"),
    *("ranking", "apart", "labels", "logged"),
)


def checked_omissions(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the names sorted, so that their order does not change the report's id."""
    for name in names:
        if name in ALWAYS_SHOWN:
            raise ValueError(f"{quoted(name)} cannot be omitted, as a signer must see it. Remove it here.")
        if name not in (*SECTIONS, *EXHIBITS):
            guess = suggestion(name, (*SECTIONS, *EXHIBITS))
            raise ValueError(
                f"no section or exhibit {quoted(name)}. {f'{guess} ' if guess.endswith('?') else ''}"
                f"The sections are {', '.join(SECTIONS)}. The exhibits are {', '.join(EXHIBITS)}."
            )
    return tuple(sorted(set(names)))
