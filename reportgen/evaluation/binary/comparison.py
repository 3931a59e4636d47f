"""Where two models decide differently, and how they compare when they flag equally many."""

from reportgen.evaluation.binary.differences import differences
from reportgen.evaluation.binary.metrics import measure
from reportgen.evaluation.binary.rows import BinaryModel
from reportgen.evaluation.binary.threshold_rules import within_capacity
from reportgen.report.figures import Results
from reportgen.report.model import Changes, EqualWorkload
from reportgen.stats.cells import cross

_NEARLY_EQUAL = 0.98


def changes_of(ours: BinaryModel, theirs: BinaryModel) -> dict[str, Changes]:
    changes = {}
    for name in ours.cutoffs:
        if len(flags := [each for model in (ours, theirs) if (each := model.flags(name)) is not None]) == 2:
            negatives, positives = cross(ours.rows.population, flags).total.reshape(2, 2, 2)
            changes[name] = Changes(
                newly_caught=positives[1, 0],
                newly_missed=positives[0, 1],
                new_false_alarms=negatives[1, 0],
                false_alarms_removed=negatives[0, 1],
            )
    return changes


def at_equal_workload(
    ours: BinaryModel, theirs: BinaryModel, results: Results, beta: float
) -> dict[str, EqualWorkload]:
    workloads = {name: figures["flag_rate"].value for name, figures in results.at.items()}
    matched = {name: within_capacity(theirs.rows, share) for name, share in workloads.items() if share}
    ours = ours._replace(cutoffs={name: ours.cutoffs[name] for name in matched})
    theirs = theirs._replace(cutoffs=matched)
    (champion,) = measure([theirs], beta, of_scores=False)
    (difference,) = differences([(ours, theirs)], beta, of_scores=False)
    return {
        name: EqualWorkload(
            threshold=theirs.rows.turned(threshold),
            champion=champion.at[name],
            difference=difference.at[name],
        )
        for name, threshold in matched.items()
        if (champion.at[name]["flag_rate"].value or 0.0) >= _NEARLY_EQUAL * (workloads[name] or 0.0)
    }
