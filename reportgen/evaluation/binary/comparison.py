"""The candidate against the champion on all rows."""

from concurrent.futures import Executor, Future

from reportgen.evaluation.binary.curves import curve_of, enclosure_of
from reportgen.evaluation.binary.differences import Pair, differences
from reportgen.evaluation.binary.metrics import measure
from reportgen.evaluation.binary.rows import BinaryRows, is_decided
from reportgen.evaluation.binary.threshold_rules import within_capacity
from reportgen.evaluation.models import Model, differences_for
from reportgen.report.figures import Results
from reportgen.report.model import Changes, Comparison, EqualWorkload
from reportgen.stats.cells import cross

_NEARLY_EQUAL = 0.98


def compare(
    candidate: Model,
    champion: Model,
    results: Results,
    own: Future[Results],
    beta: float,
    second_core: Executor,
) -> Comparison:
    """`own` brings the champion's results."""
    ours, theirs = candidate.rows, champion.rows
    if not (isinstance(ours, BinaryRows) and isinstance(theirs, BinaryRows)):
        return Comparison(difference=differences_for([(candidate, champion)], beta)[0], champion=own.result())
    pair = Pair(ours, theirs, candidate.cutoffs[0], champion.cutoffs[0])
    changes, equal_workload = (
        second_core.submit(_changes, pair),
        second_core.submit(_at_equal_workload, pair, results, beta),
    )
    both_rank = ours.score is not None and theirs.score is not None and ours.by_label.total.all()
    return Comparison(
        champion=own.result(),
        difference=differences([pair], beta)[0],
        curve=None if theirs.score is None else curve_of(theirs, pair.champion_cutoffs.values()),
        enclosure=enclosure_of(ours.ranking, theirs.ranking) if both_rank else None,
        changes=changes.result(),
        equal_workload=equal_workload.result(),
    )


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
    if pair.champion.score is None:
        return {}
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
        if (champion.at[name]["flag_rate"].value or 0.0) >= _NEARLY_EQUAL * (workloads[name] or 0.0)
    }
