"""Build an evaluation run's table: a row for each trace, with its grades and tags but none of its text."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from reportgen.disclosure.redaction import shown_name
from reportgen.errors import ReportgenError, listed
from reportgen.findings import about_traces
from reportgen.report.model import Finding, Origin
from reportgen.settings.criteria import GateSettings
from reportgen.settings.data_sections import DataSettings, SliceSettings
from reportgen.settings.grades import GRADED
from reportgen.settings.own_metrics import MAX_METRICS
from reportgen.sources.column_names import label_candidates, normalised, says_output, says_truth
from reportgen.sources.formats.in_memory import from_columns
from reportgen.sources.formats.table import Table
from reportgen.sources.frame import Frame
from reportgen.sources.roles import Roles
from reportgen.tracking.errors import NoPredictionsError
from reportgen.tracking.predictions.find_in_run import json_fields
from reportgen.tracking.predictions.traces.assessments import BY_PERSON, SESSION, Grade, Scorer, scorers_in
from reportgen.tracking.predictions.traces.evaluation_runs import made_by, model_of, summaries_in, traces_of
from reportgen.tracking.predictions.traces.inputs import digest, input_hashes
from reportgen.tracking.predictions.traces.tags import Cells, is_harmless, slices_among, tag_columns

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run, TraceInfo

ID_COLUMN = "inputs_hash"
"""The column that pairs two runs. It holds the hash of the inputs, numbered if they are asked again."""
CLUSTER_COLUMN = "same_inputs"
"""The column that marks the answers to the same inputs, or those of one conversation."""
MODEL_COLUMN = "model_uri"
"""The column of a run that evaluated several models. Its name makes the reader ask which one to judge."""
_OWN_COLUMNS = (ID_COLUMN, CLUSTER_COLUMN, MODEL_COLUMN)


@dataclass(frozen=True)
class Evaluation:
    """The graded traces of one run."""

    client: "MlflowClient"
    run: "Run"
    traces: Sequence["TraceInfo"]
    scorers: dict[str, Scorer]
    untraced: int
    """The number of cases that the run was given and has no trace of. Each gets a row without grades."""
    other_runs: int = 0
    """The number of further runs that evaluated the same model."""

    @classmethod
    def in_run(cls, client: "MlflowClient", run: "Run", model_id: str | None) -> "Evaluation | None":
        """Read a run's traces, or those of one logged model. Return None if none of them was assessed."""
        every = traces_of(client, run)
        traces = made_by(model_id, every, run)
        if not (scorers := scorers_in(traces, run.info.run_id, _OWN_COLUMNS)):
            return None
        return cls(client, run, traces, scorers, max(_cases_given(run) - len(every), 0))

    @property
    def uri(self) -> str:
        return f"runs:/{self.run.info.run_id}"

    @cached_property
    def _known_hashes(self) -> list[str | None]:
        return input_hashes(self.client, self.traces)

    @cached_property
    def hashes(self) -> list[str]:
        """A trace whose inputs are unknown is hashed by its id, so that it matches no other."""
        known = zip(self._known_hashes, self.traces, strict=True)
        return [inputs or digest(trace.trace_id) for inputs, trace in known]

    @property
    def without_inputs(self) -> int:
        return self._known_hashes.count(None)

    @cached_property
    def ids(self) -> list[str]:
        """An id for each trace, followed by one for each case that left no trace."""
        asked, ids = Counter[tuple[str, str | None]](), []
        for inputs, model in zip(self.hashes, self._models, strict=True):
            asked[inputs, model] += 1
            ids.append(f"{inputs}-{asked[inputs, model]}")
        return [*ids, *(f"untraced-{number}" for number in range(1, self.untraced + 1))]

    @cached_property
    def _models(self) -> Cells:
        """The URI of each trace's model, if the run evaluated several."""
        models = [*map(model_of, self.traces)]
        are_several = len({*filter(None, models)}) > 1
        return [f"models:/{model}" if model and are_several else None for model in models]

    @cached_property
    def _clusters(self) -> list[str]:
        sessions = [trace.trace_metadata.get(SESSION) for trace in self.traces]
        # A session that spans the whole run is the evaluation's own, and no conversation.
        conversations = {name for name, size in Counter(sessions).items() if 1 < size < len(sessions)}
        traced = (
            digest(session) if session and session in conversations else inputs
            for session, inputs in zip(sessions, self.hashes, strict=True)
        )
        return [*traced, *self.ids[len(sessions) :]]

    def _tags(self, asked: Collection[str] = ()) -> dict[str, Cells]:
        """Return the tags that are harmless or asked for. One that is named like a grade is renamed."""
        by_person = (key + BY_PERSON for key in self.scorers)
        taken = {*map(normalised, [*_OWN_COLUMNS, *self.scorers, *by_person])}
        wanted, cases, tags = {*map(normalised, asked)}, len({*self.hashes}), {}
        for tag, cells in tag_columns(self.traces).items():
            name = f"{tag}_tag" if normalised(tag) in taken else tag
            if normalised(name) in wanted or is_harmless(tag, cells, cases):
                tags[name] = cells
        return tags

    def table(self, origin: Origin, roles: Roles) -> Table:
        """Return the rows in the order of their ids, which does not depend on how the store lists them."""
        columns: dict[str, Sequence[Any]] = {ID_COLUMN: self.ids, CLUSTER_COLUMN: self._clusters}
        for key, scorer in self.scorers.items():
            is_yes_bad = key in roles.metrics and roles.metrics[key].better == "lower"
            columns[key] = self._without_crashes(scorer.grades, fail=is_yes_bad)
            if scorer.by_person:
                columns[key + BY_PERSON] = self._without_crashes(scorer.by_person, fail=is_yes_bad)
        if any(self._models):
            columns[MODEL_COLUMN] = self._models
        means = [name for one in roles.means.values() for name in (one.mean_of, one.champion) if name]
        columns |= self._tags([*roles.columns, *means, *roles.checked_by.values()])
        order = sorted(range(len(self.ids)), key=self.ids.__getitem__)
        cells = {
            name: [column[row] if row < len(column) else None for row in order]
            for name, column in columns.items()
        }
        return Table(origin, {origin.location: from_columns(cells)})

    def _without_crashes(self, grades: list[Grade], *, fail: bool) -> list[Grade]:
        """Keep only a fail where the prediction crashed, since its empty answer passes many a check."""
        graded = zip(grades, self.traces, strict=True)
        return [None if trace.state == "ERROR" and grade is not fail else grade for grade, trace in graded]

    def with_roles(self, roles: Roles, gates: Collection[GateSettings]) -> Roles:
        """Fill in the roles that the settings leave open, with every grade and slice that a gate names."""
        named = {*roles.metrics, *roles.checked_by, *(gate.metric for gate in gates)}
        grades = roles.grades or self._grades(named, {*roles.checked_by.values()})
        gated = {gate.slice for gate in gates if gate.slice}
        if not grades:
            raise NoPredictionsError(
                f"{self.uri}: no scorer gave most answers a pass, a fail or a number: "
                f"{listed(one.name for one in self.scorers.values())}. Have one return True or False."
            )
        found = {normalised(key): one.graders for key, one in self.scorers.items()}
        graders = {grade: each for grade in grades if (each := found.get(normalised(grade)))}
        # Settings that name this id come from a stored report, to which a later tag must not add a slice.
        offered = [] if roles.slices or roles.id == ID_COLUMN else slices_among(self._tags(), roles.columns)
        offered += self._tags(gated).keys() & gated
        slices = {name: SliceSettings(column=name) for name in sorted(offered) if name not in roles.slices}
        is_clustered = len({*self._clusters}) < len(self.ids)
        return replace(
            roles,
            task=GRADED,
            grades=grades,
            graded_by={**graders, **roles.graded_by},
            id=roles.id or ID_COLUMN,
            cluster=roles.cluster or (CLUSTER_COLUMN if is_clustered else None),
            slices={**roles.slices, **slices},
        )

    def _grades(self, named: set[str], checks: set[str]) -> tuple[str, ...]:
        """Return the grades that the settings speak of, even if all are missing, and as many more as fit."""
        more = [key for key, one in self.scorers.items() if one.is_usable and key not in named | checks]
        chosen = {*named, *more[: max(MAX_METRICS - len(named), 0)]}
        return tuple(key for key in self.scorers if key in chosen)

    def check_judges_not_overridden(self, roles: Roles) -> None:
        """Refuse to check a judge whose errors were overridden, since it would seem to have made none."""
        checked = {*map(normalised, roles.checked_by)}
        for key, scorer in self.scorers.items():
            if scorer.overridden and normalised(key) in checked:
                raise ReportgenError(
                    f"data.checked_by: {self._names([key])} was overridden on {scorer.overridden:,} of the "
                    f"traces of {self.uri}, which hides the judge's errors. Delete the overrides and log the "
                    "person's grades with mlflow.log_feedback, or unset data.checked_by."
                )

    def check_one_evaluation(self, data: DataSettings, roles: Roles) -> None:
        """Refuse to pool evaluations of the same inputs that may have been of different prompts or models."""
        chosen_by = {*map(normalised, roles.where)}
        tags = [cells for tag, cells in tag_columns(self.traces).items() if normalised(tag) in chosen_by]
        has_repeats = len({*zip(self.hashes, *tags, strict=True)}) < len(self.traces)
        if data.cluster or not has_repeats or all(map(model_of, self.traces)):
            return
        for key in summaries_in(self.run):
            if len({one.timestamp for one in self.client.get_metric_history(self.run.info.run_id, key)}) > 1:
                raise ReportgenError(
                    f"{self.uri}: the run evaluated the same inputs more than once, perhaps with different "
                    "prompts or models. Give each evaluation its own run. If they are repeats of one model, "
                    f"add --set data.cluster={CLUSTER_COLUMN}."
                )

    def findings(self, given: Roles, used: Roles) -> Iterator[Finding]:
        """Say what was left out or put together. The roles are those before and after `with_roles`."""
        read = {*used.grades, *used.checked_by.values()}
        left_out = [] if given.grades else [key for key in self.scorers if key not in read]
        if unusable := [key for key in left_out if not self.scorers[key].is_usable]:
            yield about_traces.SCORERS_LEFT_OUT(names=self._names(unusable))
        if beyond := [key for key in left_out if key not in unusable]:
            yield about_traces.SCORERS_LEFT_OUT(names=self._names(beyond), limit=MAX_METRICS)
        for key, scorer in self.scorers.items():
            if key in used.grades and scorer.combined:
                yield about_traces.GRADES_COMBINED(name=self._names([key]), rows=scorer.combined)
        if self.other_runs:
            yield about_traces.EVALUATED_AGAIN(runs=self.other_runs + 1)
        if self.untraced:
            yield about_traces.CASES_UNTRACED(rows=self.untraced, total=len(self.ids))
        if self.without_inputs and used.id == ID_COLUMN:
            yield about_traces.INPUTS_UNKNOWN(rows=self.without_inputs, total=len(self.ids))

    def findings_as_champion(self, candidate: "Evaluation | None", roles: Roles) -> Iterator[Finding]:
        if self.other_runs:
            yield about_traces.EVALUATED_AGAIN(runs=self.other_runs + 1, champion=self.run.info.run_id)
        if candidate and (changed := [key for key in roles.grades if self._scorer_differs(key, candidate)]):
            yield about_traces.SCORERS_DIFFER(names=self._names(changed))

    def _scorer_differs(self, key: str, other: "Evaluation") -> bool:
        """Say whether MLflow recorded a different scorer behind this grade in the other evaluation."""
        recorded = {each.scorers[key].definitions for each in (self, other) if key in each.scorers}
        return len(recorded - {frozenset()}) > 1

    def _names(self, keys: Sequence[str]) -> str:
        return listed(shown_name(self.scorers[key].name) for key in keys)


def holds_predictions(table: Table, roles: Roles) -> bool:
    """Say whether a run's only table is its predictions, and not just its questions or its configuration."""
    if roles.task == GRADED:
        return bool(roles.grades) and all(map(Frame(table).find, filter(None, [*roles.grades, roles.id])))
    names = table.names
    has_labels = label_candidates(names) or any(map(says_truth, names))
    return bool(has_labels) and any(map(says_output, names))


def _cases_given(run: "Run") -> int:
    """Return the rows of the largest table that the run gave to `mlflow.genai.evaluate`, or 0 if unknown."""
    sizes = [0]
    for logged in run.inputs.dataset_inputs if run.inputs else ():
        columns = json_fields(logged.dataset.schema).get("mlflow_colspec") or ()
        rows = json_fields(logged.dataset.profile).get("num_rows")
        # A table that the team logs has a tag for its context, and the evaluation's own has none.
        if isinstance(rows, int) and not logged.tags and any(one.get("name") == "inputs" for one in columns):
            sizes.append(rows)
    return max(sizes)
