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
from reportgen.tracking.predictions.traces.assessments import BY_PERSON, SESSION, Scorer, scorers_in
from reportgen.tracking.predictions.traces.evaluation_runs import made_by, model_of, summaries_in, traces_of
from reportgen.tracking.predictions.traces.inputs import digest, input_hashes
from reportgen.tracking.predictions.traces.tags import Cells, is_harmless, slices_among, tag_columns

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run, TraceInfo

ID = "inputs_hash"
"""The column that pairs two runs. It holds the hash of the inputs, numbered if they are asked again."""
CLUSTER = "same_inputs"
"""The column that marks the answers to the same inputs, or those of one conversation."""
MODEL = "model_uri"
"""The column of a run that evaluated several models. Its name makes the reader ask which one to judge."""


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
        if not (scorers := scorers_in(traces, run.info.run_id, (ID, CLUSTER, MODEL))):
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
        # One session for the whole run is the evaluation's own, and no conversation.
        talks = {name for name, size in Counter(sessions).items() if name and 1 < size < len(sessions)}
        traced = (
            digest(session) if session and session in talks else inputs
            for session, inputs in zip(sessions, self.hashes, strict=True)
        )
        return [*traced, *self.ids[len(sessions) :]]

    def _tags(self, asked: Collection[str] = ()) -> dict[str, Cells]:
        """Return the tags that are harmless or asked for. One that is named like a grade is renamed."""
        taken = {
            *map(normalised, [ID, CLUSTER, MODEL, *self.scorers, *(k + BY_PERSON for k in self.scorers)])
        }
        wanted, cases, tags = {*map(normalised, asked)}, len({*self.hashes}), {}
        for tag, cells in tag_columns(self.traces).items():
            name = f"{tag}_tag" if normalised(tag) in taken else tag
            if normalised(name) in wanted or is_harmless(tag, cells, cases):
                tags[name] = cells
        return tags

    def table(self, origin: Origin, roles: Roles) -> Table:
        """Return the rows in the order of their ids, which does not depend on how the store lists them."""
        columns: dict[str, Sequence[Any]] = {ID: self.ids, CLUSTER: self._clusters}
        for key, scorer in self.scorers.items():
            columns[key] = scorer.grades
            columns |= {key + BY_PERSON: scorer.by_person} if scorer.by_person else {}
        if any(self._models):
            columns[MODEL] = self._models
        means = [name for one in roles.means.values() for name in (one.mean_of, one.champion) if name]
        columns |= self._tags([*roles.columns, *means, *roles.checked_by.values()])
        order = sorted(range(len(self.ids)), key=self.ids.__getitem__)
        cells = {
            name: [column[row] if row < len(column) else None for row in order]
            for name, column in columns.items()
        }
        return Table(origin, {origin.location: from_columns(cells)})

    def with_roles(self, roles: Roles, gates: Collection[GateSettings]) -> Roles:
        """Fill in the roles that the settings leave open, with every grade and slice that a gate names."""
        grades = roles.grades or self._grades({*roles.metrics, *(gate.metric for gate in gates)})
        gated = {gate.slice for gate in gates if gate.slice}
        if not grades:
            raise NoPredictionsError(
                f"{self.uri}: no scorer gave most answers a pass, a fail or a number: "
                f"{listed(one.name for one in self.scorers.values())}. Have one return True or False."
            )
        found = {normalised(key): one.graders for key, one in self.scorers.items()}
        graders = {grade: each for grade in grades if (each := found.get(normalised(grade)))}
        # A stored report names the id, so a tag that is set afterwards cannot add a slice to it.
        offered = [] if roles.slices or roles.id == ID else slices_among(self._tags(), roles.columns)
        offered += self._tags(gated).keys() & gated
        slices = {name: SliceSettings(column=name) for name in sorted(offered) if name not in roles.slices}
        is_clustered = len({*self._clusters}) < len(self.ids)
        return replace(
            roles,
            task=GRADED,
            grades=grades,
            graded_by={**graders, **roles.graded_by},
            id=roles.id or ID,
            cluster=roles.cluster or (CLUSTER if is_clustered else None),
            slices={**roles.slices, **slices},
        )

    def _grades(self, named: set[str]) -> tuple[str, ...]:
        """Return the grades that the settings speak of, even if all are missing, and as many more as fit."""
        more = [key for key, one in self.scorers.items() if one.is_usable and key not in named]
        chosen = {*named, *more[: max(MAX_METRICS - len(named), 0)]}
        return tuple(key for key in self.scorers if key in chosen)

    def check_one_evaluation(self, data: DataSettings) -> None:
        """Refuse to pool evaluations of the same inputs that may have been of different prompts or models."""
        is_attributed = all(map(model_of, self.traces))
        if data.cluster or data.where or is_attributed or len({*self.hashes}) == len(self.hashes):
            return
        for key in summaries_in(self.run):
            if len({one.timestamp for one in self.client.get_metric_history(self.run.info.run_id, key)}) > 1:
                raise ReportgenError(
                    f"{self.uri}: the run evaluated the same inputs more than once, perhaps with different "
                    "prompts or models. Give each evaluation its own run. If they are repeats of one model, "
                    f"add --set data.cluster={CLUSTER}."
                )

    def findings(self, given: Roles, used: Roles) -> Iterator[Finding]:
        """Say what was left out or put together. The roles are those before and after `with_roles`."""
        left_out = [] if given.grades else [key for key in self.scorers if key not in used.grades]
        if unusable := [key for key in left_out if not self.scorers[key].is_usable]:
            yield about_traces.SCORERS_LEFT_OUT(names=self._names(unusable))
        if beyond := [key for key in left_out if key not in unusable]:
            yield about_traces.SCORERS_LEFT_OUT(names=self._names(beyond), limit=MAX_METRICS)
        for key, scorer in self.scorers.items():
            if key in used.grades and scorer.unreadable:
                yield about_traces.GRADES_UNREADABLE(name=self._names([key]), rows=scorer.unreadable)
            if key in used.grades and scorer.combined:
                yield about_traces.GRADES_COMBINED(name=self._names([key]), rows=scorer.combined)
        if self.other_runs:
            yield about_traces.EVALUATED_AGAIN(runs=self.other_runs + 1)
        if self.untraced:
            yield about_traces.CASES_UNTRACED(rows=self.untraced, total=len(self.ids))
        if self.without_inputs and used.id == ID:
            yield about_traces.INPUTS_UNKNOWN(rows=self.without_inputs, total=len(self.ids))
        if used.cluster == CLUSTER and not used.where and len({*self._clusters}) < len(self.ids):
            yield about_traces.INPUTS_REPEATED(cases=len({*self._clusters}), total=len(self.ids))

    def findings_as_champion(self) -> Iterator[Finding]:
        if self.other_runs:
            yield about_traces.EVALUATED_AGAIN(runs=self.other_runs + 1, champion=self.run.info.run_id)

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
        # Unlike a table that the team logs, the evaluation's own says nothing about its use.
        if isinstance(rows, int) and not logged.tags and any(one.get("name") == "inputs" for one in columns):
            sizes.append(rows)
    return max(sizes)
