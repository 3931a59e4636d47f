import json
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.rendering.pdf_printer import Printer
from reportgen.workflows import run as run_workflow
from tests.command.running import PREDICTIONS, contents, reportgen

COLUMNS = ["--label", "y", "--score", "s"]
RUN = ["run", "p.csv", *COLUMNS, "--format", "json"]


@pytest.fixture(autouse=True)
def _beside_predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.csv").write_text(PREDICTIONS)


def stored():
    return json.loads(Path("report/report.json").read_bytes())


@pytest.mark.parametrize(
    ("limit", "code", "verdict", "says"),
    [
        (0.7, 0, "pass", "Criteria met"),
        (0.78, 4, "inconclusive", "Inconclusive"),
        (0.9, 3, "fail", "Criteria not met"),
        (None, 0, "not_assessed", "Not assessed"),
    ],
)
def test_the_exit_code_follows_the_verdict_and_the_report_is_written(limit, code, verdict, says):
    gate = ["--set", f"gates.catches={{metric: recall, at_least: {limit}}}"] if limit else []
    outcome = reportgen(*RUN, "--threshold", "0.7", *gate)
    assert (outcome.code, stored()["verdict"], outcome.stdout) == (code, verdict, "")
    assert says in outcome.said
    assert "Evaluating 2,000 rows" in outcome.said
    assert str(Path("report/metrics.csv")) in outcome.said
    assert ("catches: Recall" in outcome.said) == bool(limit)


def test_flags_reach_the_report():
    Path("s.yaml").write_text("data: {source: other.csv, label: other}\nthresholds: [0.2]")
    flags = "-c s.yaml --threshold 0.7 --threshold 0 --slice region --positive 0 --language zh --label y"
    assert reportgen(*RUN, *flags.split()).code == 0
    report = stored()
    assert [threshold["name"] for threshold in report["thresholds"]] == ["0.7", "0"]
    assert {group["name"] for group in report["slices"][0]["groups"]} == {"NO", "SE"}
    assert (report["data"]["classes"][1], report["settings"]["report"]["language"]) == ("0", "zh")


def test_what_was_inferred_is_printed():
    Path("p.csv").write_text(PREDICTIONS.replace("y,s,", "y_true,y_score,"))
    said = reportgen("run", "p.csv", "--format", "json").said
    assert "y_true" in said
    assert "y_score" in said


def test_the_same_input_gives_the_same_bytes(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    reportgen(*RUN)
    reportgen(*RUN, "-o", "again")
    assert contents(Path("report")) == contents(Path("again")) != {}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["run"], "No predictions"),
        (["run", "nothing.csv"], "nothing.csv"),
        ([*RUN, "-c", "nothing.yaml"], "nothing.yaml"),
        ([*RUN[:-1], "htm"], '"html"'),
        ([*RUN, "--threshold", "0,7"], "decimal point"),
        ([*RUN, "--set", "data.missing"], "key.path=value"),
        ([*RUN, "--set", "data.mising=drop"], '"missing"'),
        ([*RUN, "--language", "xx"], '"xx"'),
        ([*RUN, "-o", "p.csv"], "is a file"),
        ([*RUN, "--lable", "y"], "--label"),
        (
            [*RUN, "--champion", "a.csv", "--champion=b.csv"],
            '--champion takes one value, but found "a.csv"',
        ),
        ([*RUN, "-o", "a", "--output", "b"], "--output takes one value"),
        ([*RUN, "--task", "ranking"], "multilabel"),
        (["render", "nothing"], "nothing"),
        (["attach", "nothing"], "no report there"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(arguments, says):
    outcome = reportgen(*arguments)
    assert (outcome.code, says in outcome.said) == (2, True), outcome.said
    assert [path.name for path in Path().iterdir()] == ["p.csv"]


def test_names_are_printed_as_text():
    Path("s.yaml").write_text('gates: {"[red]\\e[2J": {metric: recall, at_least: 0.5}}')
    said = reportgen(*RUN, "-c", "s.yaml", "-o", "out\x1b[2J").said
    assert "[red]\\x1b[2J" in said
    assert "\x1b" not in said


def test_a_bug_exits_with_1_and_keeps_its_text_to_itself(monkeypatch):
    def fail(_):
        raise RuntimeError("https://me:hunter2@example.com")

    monkeypatch.setattr(run_workflow, "assess", fail)
    monkeypatch.delenv("REPORTGEN_DEBUG", raising=False)
    outcome = reportgen(*RUN)
    assert (outcome.code, "RuntimeError (run.py" in outcome.said, "hunter2" in outcome.said) == (
        1,
        True,
        False,
    )


def test_init_writes_settings_that_run_and_never_overwrites():
    Path("p.csv").write_text(PREDICTIONS.replace("y,s,", "y_true,y_score,"))
    for file, flags in (("reportgen.yaml", []), ("deep/er/s.yaml", ["-o", "deep/er/s.yaml"])):
        assert reportgen("init", "p.csv", *flags).code == 0
        assert reportgen("run", "-c", file, "--format", "json").code == 0
        Path(file).write_text("mine")
        assert (reportgen("init", "p.csv", *flags).code, Path(file).read_text()) == (2, "mine")


def test_version():
    assert reportgen("--version").stdout.startswith("reportgen 2.")


@pytest.mark.parametrize(
    ("arguments", "printers"),
    [(RUN[:-2], 1), ([*RUN[:-1], "pdf"], 1), (RUN, 0), (["run", "--help"], 0), (["--version"], 0)],
)
def test_one_printer_starts_for_a_pdf_and_none_otherwise(monkeypatch, arguments, printers):
    started, start = set(), Printer._started

    def counted(printer):
        started.add(process := start(printer))
        return process

    monkeypatch.setattr(Printer, "_started", counted)
    reportgen(*arguments)
    assert len(started) == printers
    assert all(process.poll() is not None for process in started)
    assert Path("report/report.pdf").exists() == bool(printers)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pandas", "numpy", "pydantic", "matplotlib", "mlflow", "weasyprint"}),
        (RUN, {"matplotlib", "mlflow", "weasyprint"}),
    ],
)
def test_heavy_libraries_load_only_when_used(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "reportgen", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & unwanted


def test_the_printer_starts_before_the_numerical_libraries_load():
    program = (
        "import sys; from reportgen.rendering.pdf_printer import Printer; from reportgen.cli import main\n"
        "Printer._started = lambda _: sys.exit(str({'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))\n"
        "main(sys.argv[1:])"
    )
    outcome = subprocess.run([sys.executable, "-c", program, *RUN[:-2]], capture_output=True, text=True)
    assert outcome.stderr.strip() == "set()"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--label state --score new --positive late", {"score": "new", "positive": "late"}),
        ("--label band --predicted guess --task multiclass", {"label": "band", "predicted": "guess"}),
    ],
)
def test_the_flags_of_init_settle_what_the_columns_leave_open(flags, expected):
    rows = (f"{'late' if n % 4 else 'paid'},0.{n + 10},0.{70 - n},{n % 25},{n % 24}" for n in range(50))
    Path("p.csv").write_text("\n".join(["state,new,old,band,guess", *rows]))
    refused = reportgen("init", "p.csv")
    assert (refused.code, "init takes --label" in refused.said) == (2, True)
    assert reportgen("init", "p.csv", *flags.split()).code == 0
    assert reportgen("run", "-c", "reportgen.yaml", "--format", "json").code == 0
    report = json.loads(Path("report/report.json").read_bytes())
    assert report["settings"]["data"].items() >= expected.items()
    assert report["data"]["task"] == ("multiclass" if "--task" in flags else "binary")


def test_init_never_guesses_in_place_of_a_mistyped_flag():
    Path("p.csv").write_text(PREDICTIONS)
    outcome = reportgen("init", "p.csv", "--score", "typo")
    assert (outcome.code, 'no column "typo"' in outcome.said) == (2, True)
