"""Time each task, feature, format and command on files, at two sizes, as a command and in Python."""

import json
from pathlib import Path
from tempfile import mkdtemp

import reportgen
from benchmarks import workload
from benchmarks.timing import call

SIZES = (10_000, 1_000_000)
PICTURE = Path(__file__).resolve().parents[1] / "docs" / "page-1.png"
BINARY = {"label": "label", "score": "score"}
PLAIN = {"data": BINARY, "thresholds": workload.THRESHOLDS}
GATED = PLAIN | {"gates": {"ranks": {"metric": "roc_auc", "at_least": 0.8}}}
CHANCES = {name: f"chance_{name}" for name in workload.CLASSES}
SECTION = {
    "title": "Method",
    "text": "We check **two** risks each month.\n\n" * 30,
    "figures": [str(PICTURE)],
}
FEATURES = {
    "Multiclass, 5 classes": {"task": "multiclass", "data": {"label": "kind", "score": CHANCES}},
    "Multilabel, 5 labels": {
        "task": "multilabel",
        "data": {"label": {name: f"has_{name}" for name in workload.CLASSES}, "score": CHANCES},
    },
    "Regression": {"task": "regression", "data": {"label": "amount", "predicted": "estimate"}},
    "Graded, 2 grades": {"task": "graded", "data": {"grades": ["correct", "tone"]}},
    "A champion and 50 groups": PLAIN
    | {"champion": {"score": "champion"}, "slices": {"region": {"column": "region"}}},
    "Weights and clusters": PLAIN | {"data": BINARY | {"weight": "exposure", "cluster": "customer"}},
    "A year of dates": PLAIN | {"data": BINARY | {"date": "seen"}},
    "The rows as 4 data sets": PLAIN
    | {
        "data": BINARY | {"where": {"portion": workload.PARTS[0]}},
        "datasets": {name: {"where": {"portion": name}} for name in workload.PARTS[1:]},
    },
    "`explore`, 5 columns": PLAIN | {"explore": ["region", "portion", "tone", "latency", "exposure"]},
    "An own section with a picture": PLAIN | {"report": {"sections": [SECTION]}},
    "An own formula and mean": PLAIN
    | {"metrics": {"profit": {"formula": "(200 * tp - 10 * fp) / rows"}, "wait": {"mean_of": "latency"}}},
}


def settings_flag(bench, settings):
    path = Path(mkdtemp(dir=bench.folder), "settings.yaml")
    path.write_text(json.dumps(settings), encoding="utf-8")
    return f"--config={path}"


def saved(bench, table):
    table.to_parquet(path := Path(mkdtemp(dir=bench.folder), "rows.parquet"))
    return path


def show_at_each_size(bench, title, python, jobs_at):
    """Print a table from `jobs_at(rows)`, which maps names to a command and a call. The first is plain."""
    sized = [jobs_at(bench.size(rows)) for rows in SIZES]
    plain, *others = ((name, [jobs[name][way] for way in (0, 1) for jobs in sized]) for name in sized[0])
    columns = [f"{way}, {rows:,} rows" for way in ("Command", python) for rows in SIZES]
    # The first call loads the libraries, which the later ones find loaded.
    plain[1][len(SIZES)]()
    bench.show_table(title, dict(zip(columns, plain[1], strict=True)), dict(others))


def features(bench):
    def jobs_at(rows):
        path = saved(bench, table := workload.for_every_feature(rows))
        return {
            name: (
                bench.command("run", path, settings_flag(bench, settings)),
                call(reportgen.evaluate, table, settings),
            )
            for name, settings in ({"Plain": PLAIN} | FEATURES).items()
        }

    show_at_each_size(bench, "Task or feature", "`evaluate()`", jobs_at)


def outputs(bench):
    def written(make, *arguments, formats="html,pdf"):
        return call(lambda: reportgen.render(make(*arguments), mkdtemp(dir=bench.folder), formats=formats))

    def jobs_at(rows):
        table, later, config = workload.frame(rows), workload.frame(rows, seed=1), settings_flag(bench, GATED)
        trials = [table.assign(score=table["score"] ** n * table["champion"]) for n in range(1, 6)]
        path, signed = saved(bench, table), Path(mkdtemp(dir=bench.folder))
        reportgen.render(reportgen.evaluate(path, GATED), signed, formats="html")
        reportgen.signoff(signed, by="The owner", role="Owner", decision="approve")
        formats = {
            f"`--format {formats}`": (
                bench.command("run", path, config, f"--format={formats}"),
                written(reportgen.evaluate, table, GATED, formats=formats),
            )
            for formats in ("html,pdf", "html", "pdf", "docx", "md", "junit")
        }
        return formats | {
            "`plan`": (bench.command("plan", path, config), call(reportgen.plan, table, GATED)),
            "`compare`, 5 runs": (
                bench.command("compare", *(saved(bench, each) for each in trials), config),
                written(reportgen.compare, trials, GATED),
            ),
            "`recheck`": (
                bench.command("recheck", signed, saved(bench, later)),
                written(reportgen.recheck, signed, later),
            ),
        }

    show_at_each_size(bench, "Format or command", "Python", jobs_at)
