"""Benchmarks of awkward workloads, each timed beside a plain job of a similar size."""

import os
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import write_table

import reportgen
from benchmarks import workload
from benchmarks.timing import QUIET, command, show_beside

ROLES = ("--label=label", "--score=score")


def other_sources(folder, rows=3_000_000):
    random = np.random.default_rng(0)
    label = random.random(rows) < 0.5
    scores = {name: 1 / (1 + np.exp(1 - random.normal(2 * label))) for name in ("score", "champion")}
    ids = pc.binary_join_element_wise("case", pa.array(random.permutation(rows)).cast(pa.string()), "-")
    table = pa.table({"id": ids, "label": label.astype(np.int8), **scores})
    shuffled = table.take(random.permutation(rows))
    files = {
        "plain": table.select(["label", "score"]),
        "ids": table.select(["id", "label", "score"]),
        "scores": table.select(["id", "score"]),
        "labels": shuffled.select(["id", "label"]),
        "champion": shuffled.select(["id", "champion"]),
    }
    for name, part in files.items():
        write_table(part, folder / f"{name}.parquet")
    files["plain"].to_pandas().to_json(folder / "plain.jsonl", orient="records", lines=True)
    job = partial(command, folder, "run", *ROLES, "--format=json")
    others = {
        "Labels joined on 3,000,000 text ids": job("scores.parquet", "--set=data.labels_from=labels.parquet"),
        "A champion joined on them": job("ids.parquet", "--champion=champion.parquet"),
        "3,000,000 JSON lines": job("plain.jsonl"),
    }
    show_beside("one Parquet file", job("plain.parquet"), others)


def many_classes(folder, rows=50_000):
    def job(classes):
        random = np.random.default_rng(0)
        label = random.integers(classes, size=rows)
        score = random.standard_normal((classes, rows), np.float32)
        score[label, np.arange(rows)] += 4
        score = np.exp(score, out=score)
        score /= score.sum(axis=0)
        columns = {f"prob_{n}": column for n, column in enumerate(score)}
        write_table(pa.table({"label": label, **columns}), path := folder / f"{classes}.parquet")
        return command(folder, "run", path)

    show_beside("200 classes", job(200), {"2,000 classes, 50,000 rows": job(2_000)})


def many_groups(folder, rows=1_000_000):
    table = workload.frame(rows)[["label", "score"]].assign(shop=np.arange(rows) % 2_000)
    table.to_parquet(folder / "groups.parquet")
    thresholds = [f"--threshold={n / 50}" for n in range(1, 50)]
    job = partial(command, folder, "run", "groups.parquet", *ROLES, *thresholds, repeats=3)
    show_beside("no groups", job(), {"2,000 groups at 49 thresholds": job("--slice=shop")})


def exploring(folder, rows=1_000_000):
    random = np.random.default_rng(0)
    numbers = {f"x{n}": random.normal(size=rows) for n in range(5)}
    kinds = {f"x{n}": random.choice(list("abcdefgh"), rows) for n in range(5, 10)}
    workload.frame(rows)[["label", "score"]].assign(**numbers, **kinds).to_parquet(folder / "wide.parquet")
    job = partial(command, folder, "run", "wide.parquet", *ROLES)
    explored = job(f"--set=explore=[{', '.join([*numbers, *kinds])}]")
    show_beside("without", job(), {"`explore`, 10 columns of 1,000,000 rows": explored})


def data_sets(folder, rows=1_000_000):
    names = ("test", "train", "validation", "oot")
    table = workload.frame(4 * rows)[["label", "score"]].assign(split=np.repeat(names, rows))
    table.to_parquet(folder / "splits.parquet")
    for name, part in table.groupby("split"):
        part.drop(columns="split").to_parquet(folder / f"{name}.parquet", index=False)
    job = partial(command, folder, "run", *ROLES)
    sources = [f"--set=datasets.{name}.source={name}.parquet" for name in names[1:]]
    others = {
        "Four data sets of 1,000,000 rows": job("test.parquet", *sources),
        "The same in one table": job("splits.parquet"),
    }
    show_beside("one", job("test.parquet"), others)


def word(folder, rows=50_000):
    workload.frame(rows)[["label", "score"]].assign(region=np.arange(rows) % 5).to_parquet(
        folder / "word.parquet"
    )
    job = partial(command, folder, "run", "word.parquet", *ROLES, "--slice=region")
    show_beside("HTML and PDF alone", job(), {"With a Word file": job("--format=html,pdf,docx")})


def comparing(folder, runs=50, rows=100_000):
    table, random = workload.frame(rows), np.random.default_rng(0)
    logit, names = np.log(table["score"] / (1 - table["score"])), [f"trial{n}.parquet" for n in range(runs)]
    for name in names:
        score = 1 / (1 + np.exp(-random.normal(logit)))
        write_table(pa.table({"id": np.arange(rows), "label": table["label"], "score": score}), folder / name)
    one, every = command(folder, "run", names[0], *ROLES), command(folder, "compare", *names, *ROLES)
    show_beside("one report", one, {"`compare`, 50 runs of 100,000 rows": every})


def syncing(folder, versions=30):
    os.environ |= QUIET
    import mlflow

    mlflow.set_tracking_uri(store := f"sqlite:///{folder}/registry.db")
    client, table = mlflow.MlflowClient(), workload.frame(10_000)
    experiment = client.create_experiment("sync", (folder / "artifacts").as_uri())
    client.create_registered_model("model")
    for _ in range(versions):
        run = client.create_run(experiment).info
        reportgen.log_predictions(table["label"], table["score"], run_id=run.run_id)
        client.create_model_version("model", f"{run.artifact_uri}/model", run.run_id)
    one = command(folder, "run", "models:/model/1", f"--tracking-uri={store}")
    every = command(folder, "sync", "model", "-o", "versions", f"--tracking-uri={store}", repeats=1)
    show_beside("one version's report", one, {"`sync`, 30 versions": every})


SHAPES = (other_sources, many_classes, many_groups, exploring, data_sets, word, comparing, syncing)
