"""Time awkward and very large inputs. Each function writes its input and returns the job that reads it."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import write_table

import reportgen
from benchmarks import workload
from benchmarks.timing import call
from benchmarks.traces import evaluation_run
from benchmarks.workload import ROLES
from tests.tracking.servers import mlflow_server


def joined(bench, rows):
    random, table = np.random.default_rng(0), pa.table(workload.frame(rows))
    ids = pc.binary_join_element_wise("case", pa.array(random.permutation(rows)).cast(pa.string()), "-")
    table = table.append_column("id", ids)
    write_table(table.select(["id", "score"]), bench.folder / "scores.parquet")
    for name in ("label", "champion"):
        write_table(
            table.select(["id", name]).take(random.permutation(rows)), bench.folder / f"{name}.parquet"
        )
    joins = ("--set=data.labels_from=label.parquet", "--champion=champion.parquet")
    return bench.command("run", "scores.parquet", *ROLES, *joins)


def json_lines(bench, rows):
    path = bench.folder / "rows.jsonl"
    workload.frame(rows)[["label", "score"]].to_json(path, orient="records", lines=True)
    return bench.command("run", path, *ROLES)


def many_classes(bench, classes, rows):
    random = np.random.default_rng(0)
    label = random.integers(classes, size=rows)
    score = random.standard_normal((classes, rows), np.float32)
    score[label, np.arange(rows)] += 4
    score = np.exp(score, out=score)
    score /= score.sum(axis=0)
    columns = {f"prob_{n}": column for n, column in enumerate(score)}
    write_table(pa.table({"label": label, **columns}), path := bench.folder / "classes.parquet")
    return bench.command("run", path)


def many_groups(bench, groups, rows):
    table = workload.frame(rows)[["label", "score"]].assign(shop=np.arange(rows) % groups)
    table.to_parquet(path := bench.folder / "groups.parquet")
    return bench.command(
        "run", path, *ROLES, "--slice=shop", *(f"--threshold={n / 50}" for n in range(1, 50))
    )


def own_function(rows):
    def margin(y_true, y_pred):
        return np.mean(y_pred * np.where(y_true == 1, 200, -10))

    return call(reportgen.evaluate, workload.frame(rows), label="label", score="score", metrics=[margin])


def many_runs(bench, runs, rows):
    table, random = workload.frame(rows), np.random.default_rng(0)
    logit, names = np.log(table["score"] / (1 - table["score"])), [f"trial{n}.parquet" for n in range(runs)]
    for name in names:
        score = 1 / (1 + np.exp(-random.normal(logit)))
        columns = {"id": np.arange(rows), "label": table["label"], "score": score}
        write_table(pa.table(columns), bench.folder / name)
    return bench.command("compare", *names, *ROLES)


def many_versions(bench, versions):
    """Return a job that syncs a new model each time, so that none finds its work done."""
    import mlflow

    def job():
        client, table = mlflow.MlflowClient(), workload.frame(bench.size(10_000))
        model = f"model-{len(client.search_registered_models())}"
        experiment = client.create_experiment(model, (bench.folder / model).as_uri())
        client.create_registered_model(model)
        for _ in range(versions):
            run = client.create_run(experiment).info
            reportgen.log_predictions(table["label"], table["score"], run_id=run.run_id)
            client.create_model_version(model, f"{run.artifact_uri}/model", run.run_id)
        return bench.command("sync", model, "-o", "report", f"--tracking-uri={store}")()

    mlflow.set_tracking_uri(store := f"sqlite:///{bench.folder}/registry.db")
    return job


def shapes(bench):
    size = bench.size
    jobs = {
        "100,000,000 rows": bench.plain_report(100_000_000),
        "CSV, 10,000,000 rows": bench.plain_report(10_000_000, "csv"),
        "3,000,000 JSON lines": json_lines(bench, size(3_000_000)),
        "Labels and a champion joined on 3,000,000 text ids": joined(bench, size(3_000_000)),
        "2,000 classes, 50,000 rows": many_classes(bench, size(2_000, 10), size(50_000)),
        "2,000 groups at 49 thresholds": many_groups(bench, size(2_000, 3), size(1_000_000)),
        "`evaluate()` with an own function, 100,000 rows": own_function(size(100_000)),
        "`compare`, 50 runs of 100,000 rows": many_runs(bench, size(50, 2), size(100_000)),
        "`sync`, 1 version on SQLite": many_versions(bench, 1),
        "`sync`, 30 versions": many_versions(bench, size(30, 2)),
    }
    plain = {"Cost, against the plain report on 1,000,000 rows": bench.plain_report(1_000_000)}
    (folder := bench.folder / "traces").mkdir()
    prompts = {"short inputs": "", "inputs of 1,800 characters": "long prompt " * 150}
    runs = {name: evaluation_run(folder, size(5_000, 20), prompt) for name, prompt in prompts.items()}
    with mlflow_server(folder) as server:
        for name, run in runs.items():
            jobs[f"5,000 traces from a local server, {name}"] = bench.command(
                "run", run, f"--tracking-uri={server}"
            )
        bench.show_table("Input", plain, {name: [job] for name, job in jobs.items()})
