"""What the assessments, tags and inputs of traces become in the table."""

import json
from types import SimpleNamespace

import pytest
from mlflow.entities import AssessmentError, Expectation

from reportgen.settings.grades import grade_key
from reportgen.tracking.predictions.traces.assessments import scorers_in
from reportgen.tracking.predictions.traces.inputs import input_hashes
from reportgen.tracking.predictions.traces.tags import is_harmless
from tests.tracking.evaluations import said, trace

CRASH = AssessmentError("SCORER_ERROR", "It raised.")


def scorer(*assessments):
    return scorers_in([trace(assessments)], "this", ())["a"]


@pytest.mark.parametrize(
    ("values", "grade"),
    [
        *[([word], True) for word in (True, "yes", " Pass")],
        *[([word], False) for word in (False, "no", "FAIL")],
        *[([other], None) for other in (None, "unknown", float("nan"), [True], {"a": 1}, "4111111111")],
        *[([4], 4.0), (["4"], 4.0), ([1, 2, 6], 3.0), ([1, "text"], None)],
        *[([True, "yes"], True), ([True, False], False), ([True, None], None), ([None, False], False)],
    ],
)
def test_values_become_one_grade_in_any_order(values, grade):
    for ordered in (values, values[::-1]):
        (found,) = scorer(*(said("a", value) for value in ordered)).grades
        assert (found, type(found)) == (grade, type(grade))


def test_a_scorer_that_failed_gives_no_grade_and_names_no_grader():
    failed = scorer(said("a", error=CRASH, run="this"))
    assert (failed.grades, failed.graders, failed.is_usable) == ([None], (), False)
    retried = scorer(said("a", error=CRASH, run="this"), said("a", "yes", "LLM_JUDGE"))
    assert (retried.grades, retried.graders) == ([True], ("model",))
    assert scorer(said("a", True), said("a", True, error="Timed out.")).grades == [None]


def test_a_scorer_that_raised_but_names_its_grades_otherwise_is_no_grade_itself():
    worked, raised = said("polite", True, definition="1"), said("style", error=CRASH, definition="1")
    broken = said("broken", error=CRASH, definition="2")
    found = scorers_in([trace([worked]), trace([raised, broken])], "this", ())
    assert {key: one.grades for key, one in found.items()} == {"broken": [None, None], "polite": [True, None]}


def test_only_this_runs_assessments_grade_a_trace_that_was_evaluated_again():
    assert scorer(said("a", True, run="this"), said("a", False, run="other"), said("a", False)).grades == [
        True
    ]
    assert not scorers_in([trace([said("a", True, run="other"), Expectation("b", True)])], "this", ())


def test_a_persons_grade_stands_beside_the_judges_and_never_fills_its_gaps():
    rows = [[said("a", "yes", "LLM_JUDGE"), said("a", False, "HUMAN")], [said("a", True, "HUMAN")], []]
    found = scorers_in([*map(trace, rows)], "this", ())["a"]
    assert (found.grades, found.by_person) == ([True, None, None], [False, True, None])
    assert found.graders == ("model",)
    alone = scorer(said("a", True, "HUMAN"))
    assert (alone.grades, alone.by_person, alone.graders) == ([True], None, ("person",))


def test_a_grade_of_a_whole_conversation_is_not_taken_for_one_of_its_first_answer():
    whole = said("a", True, run="this")
    whole.metadata["mlflow.trace.session"] = "talk"
    assert not scorer(whole).is_usable


def test_any_name_becomes_a_key_of_its_own():
    names = [
        "a/b",
        "a b",
        "a_b",
        "A_b",
        "Is polite?",
        "5 stars",
        "正确",
        "accuracy",
        "x_by_person",
        "taken",
        "/",
    ]
    found = scorers_in([trace([said(name, True) for name in names])], "this", ["taken"])
    keys = {one.name: key for key, one in found.items()}
    assert len({key.lower() for key in keys.values()}) == len(names)
    kept = [keys[name] for name in ("a_b", "Is polite?", "正确", "accuracy")]
    assert kept == ["a_b", "Is_polite", "正确", "accuracy_grade"]
    assert [*map(grade_key, found)] == [*found]


@pytest.mark.parametrize(
    ("name", "values", "is_shown"),
    [
        ("topic", ["billing", "lost or stolen card"], True),
        ("customer_tier", ["gold", "1"], True),
        ("topic", [f"kind {number}" for number in range(40)], False),
        *[(name, ["a", "b"], False) for name in ("api_key", "user", "customerName", "reviewed_by", "prompt")],
        *[
            ("origin", ["web", value], False)
            for value in (
                "a@example.com",
                "/home/a/b",
                "555 123 4567",
                "Where is it?",
                "sk-a1b2c3d4e5f6g7h8i9j0k",
            )
        ],
    ],
)
def test_only_tags_that_sort_cases_into_kinds_are_read_unasked(name, values, is_shown):
    assert is_harmless(name, (values * 40)[:40], cases=40) == is_shown


def test_a_preview_is_never_taken_for_the_inputs():
    def cut(last):
        start = json.dumps({"messages": ["long " * 100, last]})[:247] + "..."
        return trace(metadata={"mlflow.traceInputs": start}, request_preview='{"text": "Hello"}')

    traces = [cut("a"), cut("b"), trace(inputs={}), trace(inputs={})]
    traces += [trace(inputs={"a": 1, "b": 2}), trace(inputs={"b": 2, "a": 1})]
    hashes = input_hashes(SimpleNamespace(tracking_uri="unused"), traces)
    assert hashes[:4] == [None] * 4
    assert hashes[4] == hashes[5] is not None
