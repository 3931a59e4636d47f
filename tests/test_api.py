import doctest
import pickle
from html.parser import HTMLParser
from io import StringIO
from pathlib import Path

import pandas as pd
import pytest

import reportgen
from reportgen import api
from tests.command.running import PREDICTIONS


@pytest.fixture
def table():
    return pd.read_csv(StringIO(PREDICTIONS))


def test_the_docstring_examples_hold():
    results = doctest.testmod(api)
    assert (results.failed, results.attempted > 0) == (0, True)


def test_every_public_name_is_documented():
    assert all(getattr(reportgen, name).__doc__ for name in reportgen.__all__)


def test_a_table_and_its_file_give_the_same_figures_and_nothing_is_written(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text(PREDICTIONS)
    given = {"label": "y", "score": "s", "thresholds": 0.7, "slices": "region", "positive": None}
    from_table, from_file = (reportgen.evaluate(data, **given) for data in (table, Path("p.csv")))
    assert from_table.candidate == from_file.candidate
    assert from_table.slices == from_file.slices != ()
    assert from_table.candidate.at["0.7"]["recall"].value == 0.8
    assert [path.name for path in tmp_path.iterdir()] == ["p.csv"]
    assert reportgen.render(from_table, formats=["json"]) == Path("report")


def test_a_mistyped_keyword_gets_a_suggestion(table):
    with pytest.raises(reportgen.ReportgenError, match='Did you mean "thresholds"'):
        reportgen.evaluate(table, label="y", score="s", threshold=0.7)
    with pytest.raises(reportgen.ReportgenError, match=r"Did you mean .*label"):
        reportgen.evaluate(table, lable="y", score="s")


def test_a_result_is_a_plain_report_that_shows_itself(table):
    result = reportgen.evaluate(table, label="y", score="s", model={"name": '"><script>x'})
    plain = reportgen.Report.model_validate_json(result.model_dump_json())
    assert (result == plain, plain == result, result != plain) == (True, True, False)
    assert result != plain.model_copy(update={"id": "other"})
    assert plain.model_dump_json() == result.model_dump_json()
    assert pickle.loads(pickle.dumps(result)) == result

    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(result._repr_html_())
    [(tag, attributes)] = tags
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-scripts")
    assert "Not assessed" in attributes["srcdoc"]


def test_a_champion_given_in_the_wrong_form_is_told_the_right_one(table):
    with pytest.raises(reportgen.ReportgenError, match="Give keys with values: source"):
        reportgen.evaluate(table, label="y", score="s", champion=table)
    with pytest.raises(
        reportgen.ReportgenError, match=r"is a column, not a file\. Name it in champion\.score"
    ):
        reportgen.evaluate(table.assign(old=0.5), label="y", score="s", champion="old")
