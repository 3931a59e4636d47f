"""The candidate against the champion on all rows."""

from reportgen.evaluation.binary_rows import BinaryRows, is_decided
from reportgen.evaluation.curves import curve_of, enclosure_of
from reportgen.evaluation.measuring import measure
from reportgen.evaluation.models import Model, differences_for, results_for
from reportgen.evaluation.pairing import Pair, differences
from reportgen.evaluation.rules import within_capacity
from reportgen.report import Changes, Comparison, EqualWorkload, Results
from reportgen.stats.cells import cross


def compare(candidate: Model, champion: Model, results: Results, beta: float) -> Comparison:
    comparison = Comparison(
        champion=results_for([champion], beta)[0],
        difference=differences_for([(candidate, champion)], beta)[0],
    )
    ours, theirs = candidate.rows, champion.rows
    if not (isinstance(ours, BinaryRows) and isinstance(theirs, BinaryRows)):
        return comparison
    pair = Pair(ours, theirs, candidate.cutoffs[0], champion.cutoffs[0])
    update: dict[str, object] = {"changes": _changes(pair)}
    if theirs.score is not None:
        update["equal_workload"] = _at_equal_workload(pair, results, beta)
        update["curve"] = curve_of(theirs, pair.champion_cutoffs.values())
        if ours.score is not None and ours.by_label.total.all():
            update["enclosure"] = enclosure_of(ours.ranking, theirs.ranking)
    return comparison.model_copy(update=update)


def _changes(pair: Pair) -> dict[str, Changes]:
    ours, theirs, our_cutoffs, their_cutoffs = pair
    changes = {}
    for name in our_cutoffs:
        if is_decided(ours, name, our_cutoffs) and is_decided(theirs, name, their_cutoffs):
            flags = ours.flags(our_cutoffs[name]), theirs.flags(their_cutoffs[name])
            negatives, positives = cross(ours.label, flags, ours.sample).total.reshape(2, 2, 2)
            changes[name] = Changes(
                newly_caught=positives[1, 0],
                newly_missed=positives[0, 1],
                new_false_alarms=negatives[1, 0],
                false_alarms_removed=negatives[0, 1],
            )
    return changes


def _at_equal_workload(pair: Pair, results: Results, beta: float) -> dict[str, EqualWorkload]:
    workloads = {name: figures["flag_rate"].value for name, figures in results.at.items()}
    matched = {name: within_capacity(pair.champion, share) for name, share in workloads.items() if share}
    pair = pair._replace(
        candidate_cutoffs={name: pair.candidate_cutoffs[name] for name in matched}, champion_cutoffs=matched
    )
    champion = measure([(pair.champion, matched)], beta, of_scores=False)[0]
    difference = differences([pair], beta, of_scores=False)[0]
    return {
        name: EqualWorkload(threshold=threshold, champion=champion.at[name], difference=difference.at[name])
        for name, threshold in matched.items()
    }
